package dev.bloomguard.internal.engine;

import dev.bloomguard.KeySource;
import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.internal.source.SourceException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks a guard's source about keys, whether it is one of the library's own, a user's, or cannot be asked at all. */
final class SourceQueries {

    /** The most statements that are spent on finding the keys that make a batch fail. */
    private static final int MOST_RETRIES = 24;

    private final KeySource source;
    private final Counters counters;

    /** The source again, if it is one of the library's. Every rejection asks, and a test for an interface is slow. */
    private final @Nullable ConfirmingSource own;

    /** A key about which the source has answered, so that it tells a source in trouble from a key that it refuses. */
    private volatile @Nullable Object answeredKey;

    SourceQueries(KeySource source, Counters counters) {
        this.source = source;
        this.counters = counters;
        this.own = source instanceof ConfirmingSource confirming ? confirming : null;
    }

    boolean canConfirm() {
        return source instanceof QueryableKeySource && whyItCannotConfirm() == null;
    }

    /** For a source that should be able to confirm, and has found that it is not. */
    @Nullable
    String whyItCannotConfirm() {
        return own != null ? own.whyItCannotConfirm() : null;
    }

    boolean canLookFor(Object key) {
        try {
            return own != null ? own.canLookFor(key) : source instanceof QueryableKeySource;
        } catch (RuntimeException uninterpretable) {
            return false;
        }
    }

    boolean mayMissRows() {
        return own != null && own.hint() != null;
    }

    @Nullable
    Object answeredKey() {
        return answeredKey;
    }

    /**
     * Looks for the keys. A key that makes the source fail is unsure, and does not spoil the others.
     *
     * @throws Exception if the source itself fails
     */
    Presence[] lookFor(List<Object> keys) throws Exception {
        try {
            return ask(keys);
        } catch (MissingRowsException untrustworthy) {
            throw untrustworthy;
        } catch (Exception failure) {
            Object harmless = answeredKey;
            if (harmless != null) {
                ask(List.of(harmless));
            }
            Presence[] answers = askInHalves(keys);
            if (answeredKey == null) {
                throw failure;
            }
            return answers;
        }
    }

    private record Range(int from, int to) {}

    private Presence[] askInHalves(List<Object> keys) {
        Presence[] answers = unsure(keys.size());
        Deque<Range> failed = new ArrayDeque<>(List.of(new Range(0, keys.size())));
        // While the source has never answered, it is more likely down than refusing a key.
        for (int retries = 0; !failed.isEmpty() && retries < (answeredKey == null ? 2 : MOST_RETRIES); ) {
            Range range = failed.remove();
            int middle = (range.from + range.to) / 2;
            if (middle == range.from) {
                continue;
            }
            for (Range half : List.of(new Range(range.from, middle), new Range(middle, range.to))) {
                retries++;
                try {
                    System.arraycopy(ask(keys.subList(half.from, half.to)), 0, answers, half.from, half.to - half.from);
                } catch (Exception again) {
                    failed.add(half);
                }
            }
        }
        return answers;
    }

    private Presence[] ask(List<Object> keys) throws Exception {
        counters.statements.increment();
        counters.askedKeys.add(keys.size());
        List<Object> asked = List.copyOf(keys);
        Presence[] answers = own != null ? own.lookFor(asked) : presences(((QueryableKeySource) source).exist(asked));
        if (answers.length != keys.size()) {
            throw new SourceException(
                    "the source gave " + answers.length + " answers for " + keys.size() + " keys, and must give one for"
                            + " each key, in their order",
                    null);
        }
        for (int i = 0; i < answers.length; i++) {
            // An unsure answer may have come without any statement.
            if (answers[i] != Presence.UNSURE) {
                answeredKey = keys.get(i);
                break;
            }
        }
        return answers;
    }

    private static Presence[] presences(boolean[] exist) {
        Presence[] answers = new Presence[exist.length];
        Arrays.setAll(answers, i -> exist[i] ? Presence.PRESENT : Presence.ABSENT);
        return answers;
    }

    static Presence[] unsure(int count) {
        Presence[] answers = new Presence[count];
        Arrays.fill(answers, Presence.UNSURE);
        return answers;
    }
}
