package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** The bean that every variant advises. Its methods do no work: a key exists unless it is negative. */
public class Lookups {

    private static final Optional<String> ROW = Optional.of("row");

    public static class Request {
        private final long id;

        Request(long id) {
            this.id = id;
        }

        public long getId() {
            return id;
        }
    }

    @BloomGuarded(value = "users", key = "#id")
    public Optional<String> byId(long id) {
        return id < 0 ? Optional.empty() : ROW;
    }

    @BloomGuarded(value = "users", key = "#request.id")
    public Optional<String> byRequest(Request request) {
        return Optional.empty();
    }

    @BloomGuarded("users")
    public Mono<String> mono(long id) {
        return Mono.empty();
    }

    @BloomGuarded("users")
    public CompletableFuture<Optional<String>> future(long id) {
        return CompletableFuture.completedFuture(Optional.empty());
    }

    @BloomGuarded(value = "users", key = "{#tenant, #id}")
    public Optional<String> composite(String tenant, long id) {
        return Optional.empty();
    }

    @BloomGuarded("users")
    public Optional<String> byEmail(String email) {
        return Optional.empty();
    }

    /** Only the first key is looked up, so that the time is the guard's and not this method's. */
    @BloomGuarded("users")
    public List<Long> byIds(List<Long> ids) {
        return ids.get(0) < 0 ? List.of() : List.of(ids.get(0));
    }
}
