package dev.bloomguard.sample.demo;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.BloomGuards;
import jakarta.validation.Valid;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The page's own routes. A POST must be JSON even if it needs no body, so that no other site's form can send it. */
@RestController
@RequestMapping("/api/demo")
class DemoController {
    private final BloomGuards guards;
    private final Timeline timeline;
    private final Floods floods;
    private final FloodHistory history;
    private final TracedLookups lookups;
    private final OutsideWriter outsideWriter;
    private final String sharing;

    DemoController(
            BloomGuards guards,
            Timeline timeline,
            Floods floods,
            FloodHistory history,
            TracedLookups lookups,
            OutsideWriter outsideWriter,
            @Value("${bloom-guard.sharing}") String sharing) {
        this.guards = guards;
        this.timeline = timeline;
        this.floods = floods;
        this.history = history;
        this.lookups = lookups;
        this.outsideWriter = outsideWriter;
        this.sharing = sharing.toLowerCase(Locale.ROOT);
    }

    /** Here {@code rejected} counts every rejection, and {@code confirmed} those of them that the database made. */
    record Guard(
            String sharing,
            GuardMode mode,
            boolean rejecting,
            boolean careful,
            String reason,
            long keys,
            long bytes,
            double errorRate,
            long rejected,
            long confirmed,
            long wrongRejections) {
        Guard(String sharing, GuardStatus s) {
            this(
                    sharing,
                    s.mode(),
                    s.rejecting(),
                    s.careful(),
                    s.reason(),
                    s.keys(),
                    s.bytes(),
                    s.errorRate(),
                    s.rejected() + s.confirmed(),
                    s.confirmed(),
                    s.wrongRejections());
        }
    }

    /** The running totals and the latest flood, and then the earlier ones of both. Queries include the guard's statements. */
    record Reading(
            long millis,
            long lookups,
            long queries,
            long guardStatements,
            Guard guard,
            @Nullable Flood flood,
            List<Flood> floods,
            List<Timeline.Totals> timeline) {}

    record WrittenRow(String sku) {}

    @GetMapping
    Reading read() {
        Timeline.Totals now = timeline.now();
        return new Reading(
                now.millis(),
                now.lookups(),
                now.queries(),
                now.guardStatements(),
                new Guard(sharing, guard().status()),
                history.latest(),
                history.all(),
                timeline.recent());
    }

    @PostMapping("/floods")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void flood(@Valid @RequestBody Floods.Plan plan) {
        if (!floods.start(plan, guard())) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "A flood is running. Wait for it to end.");
        }
    }

    @GetMapping("/lookups/{sku}")
    TracedLookups.Lookup lookUp(@PathVariable String sku) {
        return lookups.find(sku, guard());
    }

    @PostMapping(path = "/outside-rows", consumes = MediaType.APPLICATION_JSON_VALUE)
    @ResponseStatus(HttpStatus.CREATED)
    WrittenRow writeAroundTheGuard() {
        return new WrittenRow(outsideWriter.write());
    }

    /** The guard scans in the background, and its status shows when it is no longer careful. */
    @PostMapping(path = "/trust", consumes = MediaType.APPLICATION_JSON_VALUE)
    @ResponseStatus(HttpStatus.ACCEPTED)
    void trustTheFilterAgain() {
        var unused = guard().trustAgain();
    }

    private BloomGuard guard() {
        return guards.get("product-sku");
    }
}
