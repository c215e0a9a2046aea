package dev.bloomguard.benchmarks.memory;

import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The benchmarks' keys. A filter of n longs holds 0 to n - 1, as a table's ids; negative ones are absent. */
final class Keys {

    private Keys() {}

    static long[] longs(int count) {
        return LongStream.range(0, count).toArray();
    }

    static List<UUID> uuids(int count, long seed) {
        Random random = new Random(seed);
        return Stream.generate(() -> new UUID(random.nextLong(), random.nextLong()))
                .limit(count)
                .toList();
    }

    static List<String> uuidTexts(int count, long seed) {
        return uuids(count, seed).stream().map(UUID::toString).toList();
    }
}
