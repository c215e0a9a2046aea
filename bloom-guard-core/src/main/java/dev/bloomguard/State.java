package dev.bloomguard;

import dev.bloomguard.filter.internal.Layers;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a check needs of the guard, in one read.
 *
 * @param generation the sharing generation in which the filter's scan began
 * @param doubts why the filter must not reject, in words for an operator
 * @param trusted there is no doubt and the guard is not off
 */
record State(Layers filter, long generation, GuardMode mode, Map<Doubt, String> doubts, boolean trusted) {

    /** The kinds of doubt. The status gives the first that applies. */
    enum Doubt {
        CLOSED,
        FORMAT_CHANGED,
        NO_FILTER,
        OUTDATED,
        MISSED_KEY,
        CATCH_UP,
        AUDIT_GAP,
        AUDIT_CHECK
    }

    static State initial(GuardMode mode) {
        return of(new Layers(1, 0.5), 0, mode, Map.of(Doubt.NO_FILTER, "warming up: no scan is complete yet"));
    }

    private static State of(Layers filter, long generation, GuardMode mode, Map<Doubt, String> doubts) {
        return new State(filter, generation, mode, doubts, doubts.isEmpty() && mode != GuardMode.OFF);
    }

    boolean has(Doubt doubt) {
        return doubts.containsKey(doubt);
    }

    /** With a null reason, the doubt is gone. */
    State with(Doubt doubt, @Nullable String reason) {
        Map<Doubt, String> changed = new EnumMap<>(Doubt.class);
        changed.putAll(doubts);
        changed.compute(doubt, (kind, old) -> reason);
        return changed.equals(doubts) ? this : of(filter, generation, mode, changed);
    }

    State with(GuardMode mode) {
        return of(filter, generation, mode, doubts);
    }

    State with(Layers filter, long generation) {
        return of(filter, generation, mode, doubts).with(Doubt.NO_FILTER, null);
    }
}
