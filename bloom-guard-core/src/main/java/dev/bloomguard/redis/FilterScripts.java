package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;

/** Runs a filter's Lua scripts. Each returns a list, of {@code Long} and {@code byte[]}. */
final class FilterScripts {

    private static final Duration MAX_TIME_TO_LIVE = Duration.ofDays(36_500);

    private final RScript scripts;

    FilterScripts(RedissonClient redisson) {
        this.scripts = redisson.getScript(ByteArrayCodec.INSTANCE);
    }

    /** Starts a script. An argument that is not a {@code byte[]} goes as its text. */
    CompletableFuture<List<Object>> start(String script, List<String> keys, Object... arguments) {
        Object[] encoded = new Object[arguments.length];
        Arrays.setAll(
                encoded,
                i -> arguments[i] instanceof byte[] bytes
                        ? bytes
                        : arguments[i].toString().getBytes(UTF_8));
        // Reads too are sent as writes: a replica may lack a key that was just added.
        return scripts.<List<Object>>evalAsync(
                        RScript.Mode.READ_WRITE, script, RScript.ReturnType.LIST, List.copyOf(keys), encoded)
                .toCompletableFuture();
    }

    List<Object> run(String script, List<String> keys, Object... arguments) {
        return await(start(script, keys, arguments));
    }

    static List<Object> await(CompletableFuture<List<Object>> reply) {
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** The argument for PEXPIRE, which would take 0 as an order to delete. */
    static long millis(Duration timeToLive) {
        if (timeToLive.compareTo(Duration.ofMillis(1)) < 0 || timeToLive.compareTo(MAX_TIME_TO_LIVE) > 0) {
            throw new IllegalArgumentException("The time to live must be between 1 ms and 100 years, but is "
                    + timeToLive + ". To remove the filter now, call delete().");
        }
        return timeToLive.toMillis();
    }
}
