package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;

/** The bean that every variant advises. */
public class Lookups {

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
        return Optional.empty();
    }

    @BloomGuarded(value = "users", key = "#request.id")
    public Optional<String> byRequest(Request request) {
        return Optional.empty();
    }
}
