package dev.bloomguard.benchmarks.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.Layout;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Races on the in-memory filter. The bits are a single block, so that all writes meet in the same four words. */
public final class FilterRaces {

    private static final Layout ONE_BLOCK = new Layout(1, 3);

    private FilterRaces() {}

    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Both keys are found.")
    @Outcome(expect = FORBIDDEN, desc = "One write undid the other.")
    @State
    public static class TwoKeysInTheSameWords {
        private final Blocks bits = new Blocks(ONE_BLOCK);

        @Actor
        public void first() {
            bits.add(1);
        }

        @Actor
        public void second() {
            bits.add(2);
        }

        @Arbiter
        public void check(ZZ_Result found) {
            found.r1 = bits.mightContain(1);
            found.r2 = bits.mightContain(2);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "One thread hears that the key is new.")
    @Outcome(expect = FORBIDDEN, desc = "Both or neither hear it.")
    @State
    public static class OneKeyFromTwoThreads {
        private final Blocks bits = new Blocks(ONE_BLOCK);

        @Actor
        public void first(ZZ_Result isNew) {
            isNew.r1 = bits.add(1);
        }

        @Actor
        public void second(ZZ_Result isNew) {
            isNew.r2 = bits.add(1);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, true", "true, false", "false, false"},
            expect = ACCEPTABLE,
            desc = "The keys appear in the order of their adds.")
    @Outcome(expect = FORBIDDEN, desc = "A key in the new layer is found, and an earlier key is not.")
    @State
    public static class ReadDuringGrowth {
        private final BloomFilter filter = BloomFilter.scalable(1, 1e-12);

        @Actor
        public void writer() {
            filter.add(1);
            filter.add(2);
        }

        @Actor
        public void reader(ZZ_Result found) {
            found.r2 = filter.mightContain(2);
            found.r1 = filter.mightContain(1);
        }
    }
}
