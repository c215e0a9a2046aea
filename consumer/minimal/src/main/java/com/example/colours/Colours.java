package com.example.colours;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Service;

@Service
public class Colours {

    static final Map<String, String> CODES = Map.of("red", "#f00", "blue", "#00f");

    private final AtomicInteger calls = new AtomicInteger();

    @BloomGuarded("colours")
    public Optional<String> codeOf(String name) {
        calls.incrementAndGet();
        return Optional.ofNullable(CODES.get(name));
    }

    public int calls() {
        return calls.get();
    }
}
