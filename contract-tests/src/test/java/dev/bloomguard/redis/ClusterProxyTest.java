package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A cluster proxy reads a script, and wants a literal command and a literal {@code KEYS[n]} in each of its calls. */
class ClusterProxyTest {

    private static final Pattern ANY_CALL = Pattern.compile("\\bp?call\\b");
    private static final Pattern PLAIN_CALL =
            Pattern.compile("redis\\.p?call\\((?:'TIME'\\)|(?:'BITOP', 'OR'|'[A-Z.]+'), KEYS\\[(\\d+)][,)])");

    private int mostKeys;

    @Test
    void everyScriptOfEveryFilterNamesItsKeysLiterally() {
        try (RedisServer redis = RedisServer.start();
                RedisServer kvrocks = RedisServer.start(RedisServer.Flavor.KVROCKS);
                Connected plain = Client.JEDIS.to(Deployment.of(redis));
                Connected withModule = Client.JEDIS.to(Deployment.of(kvrocks))) {
            SharedBloomFilters filters = EditedCalls.filters(plain.scripts(), this::check);
            BitmapBloomFilter bitmap = filters.bitmap("bitmap", 20_000_000, 1e-4);
            bitmap.load(List.of("a"));

            for (SharedBloomFilter filter : List.of(
                    bitmap,
                    filters.expiring("expiring", 1_000, 0.01, Duration.ofHours(1)),
                    EditedCalls.filters(withModule.scripts(), this::check).redisBloom("module", 1_000, 0.01))) {
                filter.addAll(LongStream.range(0, 100).toArray());
                assertThat(filter.mightContainAll(LongStream.range(0, 100).toArray()))
                        .containsOnly(true);
                filter.info();
                filter.expire(Duration.ofHours(1));
                filter.delete();
            }
            filters.deleteBitmap("bitmap");
        }
        assertThat(mostKeys).as("keys in one call").isEqualTo(32);
    }

    private ScriptCall check(ScriptCall call) {
        String text = call.script().text();
        Matcher plain = PLAIN_CALL.matcher(text);
        long plainCalls = 0;
        for (; plain.find(); plainCalls++) {
            if (plain.group(1) != null) {
                assertThat(Integer.parseInt(plain.group(1)))
                        .isBetween(1, call.keys().size());
            }
        }
        assertThat(plainCalls)
                .as(text)
                .isEqualTo(ANY_CALL.matcher(text).results().count());
        mostKeys = Math.max(mostKeys, call.keys().size());
        return call;
    }
}
