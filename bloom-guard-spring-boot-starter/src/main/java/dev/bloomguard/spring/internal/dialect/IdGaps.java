package dev.bloomguard.spring.internal.dialect;

import dev.bloomguard.spring.internal.dialect.LogDialect.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A reader's place in a table with auto-increment ids: the highest id that it has read, and the gaps below that.
 *
 * <p>Say that a read finds the ids 7 and 9. The writer that drew 8 may have rolled back, or be just about to insert its row. So
 * later reads ask for 8 too, until one that began a whole overlap after the gap was seen still lacks it.
 */
final class IdGaps {
    private static final int MOST_IN_A_READ = 500;
    private static final int MOST_KEPT = 100_000;

    /** The ids from one to the other, both included. */
    private record Gap(long from, long to, long seenAt) {}

    private final long overlap;

    /** In the order of their ids, which is also that of their age. The last is no gap, but all ids above the highest. */
    private List<Gap> gaps;

    IdGaps(long highest, Duration overlap) {
        this.overlap = overlap.toNanos();
        gaps = List.of(new Gap(highest + 1, Long.MAX_VALUE, 0));
    }

    /** No row up to this id is still awaited. */
    long completeUpTo() {
        return gaps.get(0).from - 1;
    }

    Read beginRead(long now) {
        return new Read(now);
    }

    /** One read, which changes the place only when it {@linkplain #end ends}. */
    final class Read {
        private final long began;
        private final int asked = Math.min(MOST_IN_A_READ, gaps.size() - 1);
        private final List<Gap> left = new ArrayList<>();
        private int index;
        private long from = gaps.get(0).from;

        private Read(long began) {
            this.began = began;
        }

        /** Asks for the oldest gaps, and for all new ids. */
        String condition() {
            StringBuilder condition = new StringBuilder();
            gaps.subList(0, asked)
                    .forEach(gap -> condition.append("id between " + gap.from + " and " + gap.to + " or "));
            return condition
                    .append("id >= ")
                    .append(gaps.get(gaps.size() - 1).from)
                    .toString();
        }

        /** Takes the ids in rising order. */
        void saw(long id) {
            while (id > gaps.get(index).to) {
                leaveGap();
            }
            keep(id - 1);
            from = id + 1;
        }

        private void leaveGap() {
            keep(gaps.get(index).to);
            from = gaps.get(++index).from;
        }

        private void keep(long to) {
            boolean isNew = index == gaps.size() - 1;
            long seenAt = isNew ? System.nanoTime() : gaps.get(index).seenAt;
            if (from > to || (index < asked && began - seenAt >= overlap)) {
                return;
            }
            // Past the limit the newest gaps become one. Its rows are read again, which does no harm.
            left.add(new Gap(left.size() < MOST_KEPT ? from : left.remove(MOST_KEPT - 1).from, to, seenAt));
        }

        Outcome end() {
            while (index < gaps.size() - 1) {
                leaveGap();
            }
            boolean askedForAll = asked == gaps.size() - 1;
            left.add(new Gap(from, Long.MAX_VALUE, 0));
            gaps = left;
            return askedForAll ? Outcome.COMPLETE : Outcome.TOO_MANY_GAPS;
        }
    }
}
