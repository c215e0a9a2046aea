package dev.bloomguard.benchmarks.memory;

import com.google.common.hash.Funnels;
import dev.bloomguard.filter.BloomFilter;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import org.apache.datasketches.filters.bloomfilter.BloomFilterBuilder;
import org.fastfilter.bloom.BlockedBloom;

/** The filters compared, each sized for a measured error rate of 0.1% and used in its fastest way. */
public enum Peer {
    OURS("bloom-guard") {
        @Override
        Built ofLongs(long[] keys) {
            BloomFilter filter = BloomFilter.fixed(keys.length, RATE);
            for (long key : keys) {
                filter.add(key);
            }
            return new Built(filter::mightContain, 8 * filter.info().bytes());
        }

        @Override
        Predicate<String> ofTexts(List<String> keys) {
            BloomFilter filter = BloomFilter.fixed(keys.size(), RATE);
            filter.addAll(keys);
            return filter::mightContain;
        }
    },
    GUAVA("Guava") {
        @Override
        Built ofLongs(long[] keys) {
            var filter = com.google.common.hash.BloomFilter.create(Funnels.longFunnel(), keys.length, RATE);
            for (long key : keys) {
                filter.put(key);
            }
            return new Built(filter::mightContain, 8 * filter.serializedSize());
        }

        @Override
        Predicate<String> ofTexts(List<String> keys) {
            var filter = com.google.common.hash.BloomFilter.create(Funnels.unencodedCharsFunnel(), keys.size(), RATE);
            keys.forEach(filter::put);
            return filter::mightContain;
        }
    },
    DATASKETCHES("DataSketches") {
        @Override
        Built ofLongs(long[] keys) {
            var filter = BloomFilterBuilder.createByAccuracy(keys.length, RATE);
            for (long key : keys) {
                filter.update(key);
            }
            return new Built(filter::query, filter.getCapacity());
        }

        @Override
        Predicate<String> ofTexts(List<String> keys) {
            var filter = BloomFilterBuilder.createByAccuracy(keys.size(), RATE);
            keys.forEach(filter::update);
            return filter::query;
        }
    },
    FASTFILTER("FastFilter BlockedBloom") {
        @Override
        Built ofLongs(long[] keys) {
            // It is sized in bits, not by rate. The results show the rate that this gives.
            BlockedBloom filter = BlockedBloom.construct(keys, 22);
            return new Built(filter::mayContain, filter.getBitCount());
        }

        @Override
        Predicate<String> ofTexts(List<String> keys) {
            throw new UnsupportedOperationException("FastFilter takes only longs.");
        }
    };

    static final double RATE = 0.001;

    final String title;

    Peer(String title) {
        this.title = title;
    }

    record Built(LongPredicate check, long bits) {}

    abstract Built ofLongs(long[] keys);

    abstract Predicate<String> ofTexts(List<String> keys);
}
