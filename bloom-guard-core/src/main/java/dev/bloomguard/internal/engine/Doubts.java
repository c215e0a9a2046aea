package dev.bloomguard.internal.engine;

import java.lang.System.Logger.Level;

/** The one owner of a guard's doubts: every other class raises and clears them here. */
final class Doubts {

    private final Settings settings;
    private final CurrentState state;
    private final GuardLog log;

    Doubts(Settings settings, CurrentState state) {
        this.settings = settings;
        this.state = state;
        this.log = new GuardLog(settings.name());
    }

    /** Raises a doubt, or changes its reason. Returns whether the guard did not have that doubt before. */
    boolean raise(Doubt doubt, String reason) {
        // A filter that is only a hint may be as stale as it likes.
        if (doubt.reach == Doubt.Reach.FILTER && !settings.filterMayReject()) {
            return false;
        }
        return !state.change(it -> it.withDoubt(doubt, reason)).has(doubt);
    }

    /** The same, for a doubt that an operator should hear of. It is logged when it begins. */
    boolean raiseAndWarn(Doubt doubt, String reason) {
        boolean isNew = raise(doubt, reason);
        if (isNew && !has(Doubt.CLOSED)) {
            String effect = doubt.reach == Doubt.Reach.FILTER ? "does not trust its filter: " : "passes every key: ";
            log.write(Level.WARNING, effect + reason);
        }
        return isNew;
    }

    void clear(Doubt doubt) {
        state.change(it -> it.withDoubt(doubt, null));
    }

    boolean has(Doubt doubt) {
        return state.get().has(doubt);
    }
}
