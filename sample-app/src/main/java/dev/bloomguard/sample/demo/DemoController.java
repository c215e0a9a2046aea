package dev.bloomguard.sample.demo;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.sample.catalogue.Catalogue;
import dev.bloomguard.spring.BloomGuards;
import jakarta.validation.Valid;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping("/api/demo")
class DemoController {
    private final BloomGuards guards;
    private final Catalogue catalogue;
    private final QueryCounter queries;
    private final Floods floods;

    DemoController(BloomGuards guards, Catalogue catalogue, QueryCounter queries, Floods floods) {
        this.guards = guards;
        this.catalogue = catalogue;
        this.queries = queries;
        this.floods = floods;
    }

    record Guard(
            GuardMode mode, boolean rejecting, String reason, long keys, long bytes, double errorRate, long rejected) {
        Guard(GuardStatus s) {
            this(s.mode(), s.rejecting(), s.reason(), s.keys(), s.bytes(), s.errorRate(), s.rejected() + s.confirmed());
        }
    }

    /** Running totals, from which the page works out rates. */
    record Reading(long millis, long lookups, long queries, Guard guard, Floods.@Nullable Progress flood) {}

    @GetMapping
    Reading read() {
        return new Reading(
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime()),
                catalogue.lookups(),
                queries.count(),
                new Guard(guard().status()),
                floods.latest());
    }

    @PostMapping("/floods")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void flood(@Valid @RequestBody Floods.Plan plan) {
        if (!floods.start(plan, guard())) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "A flood is running. Wait for it to end.");
        }
    }

    private BloomGuard guard() {
        return guards.get("product-sku");
    }
}
