package dev.bloomguard.sample.filters;

import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.context.annotation.Lazy;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@Lazy // Filters open on first use, so that the catalogue starts while Redis is down.
@RestController
@RequestMapping("/api")
class FiltersController {
    private final SeenUrls urls;
    private final DailyVisitors visitors;
    private final UserNames userNames;

    FiltersController(SeenUrls urls, DailyVisitors visitors, UserNames userNames) {
        this.urls = urls;
        this.visitors = visitors;
        this.userNames = userNames;
    }

    record Urls(@NotNull @Size(max = 10_000) List<@NotBlank String> urls) {}

    @PostMapping("/urls")
    Urls keepNew(@Valid @RequestBody Urls found) {
        return new Urls(urls.keepNew(found.urls().stream().map(String::strip).toList()));
    }

    record Visit(@NotBlank String visitor) {}

    record Welcome(boolean firstToday) {}

    @PostMapping("/visitors")
    Welcome visit(@Valid @RequestBody Visit visit) {
        return new Welcome(
                visitors.visit(LocalDate.now(ZoneOffset.UTC), visit.visitor().strip()));
    }

    record Visitors(LocalDate day, long count) {}

    @GetMapping("/visitors")
    Visitors countVisitors() {
        LocalDate today = LocalDate.now(ZoneOffset.UTC);
        return new Visitors(today, visitors.count(today));
    }

    record UserName(
            @NotNull @Pattern(regexp = "\\s*\\w{1,30}\\s*", message = "must be 1 to 30 of a-z, 0-9 and _")
            String name) {}

    record Availability(boolean free) {}

    /** Takes {@code ?name=}. */
    @GetMapping("/user-names")
    Availability isFree(@Valid UserName wanted) {
        return new Availability(userNames.isFree(wanted.name()));
    }

    @PostMapping("/user-names")
    @ResponseStatus(HttpStatus.CREATED)
    void register(@Valid @RequestBody UserName wanted) {
        if (!userNames.register(wanted.name())) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "This user name is taken. Choose another.");
        }
    }
}
