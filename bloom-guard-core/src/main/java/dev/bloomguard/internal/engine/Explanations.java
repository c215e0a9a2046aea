package dev.bloomguard.internal.engine;

import dev.bloomguard.sharing.internal.Voucher;

/** Gives a key that the filter lacked every chance to arrive by a regular way: a racing write, Redis or the catch-up. */
record Explanations(Settings settings, CurrentState state, Writes writes, Voucher voucher, CatchUp catchUp) {

    /** Whether the filter should have had the key of any committed row, so that one which it lacks calls for a reason. */
    boolean filterShouldBeComplete() {
        State current = state.get();
        return settings.filterMayReject()
                && current.doubts().keySet().stream().allMatch(it -> it == Doubt.AUDIT_CHECK || it == Doubt.UNSEEN_ROW)
                && voucher.doubt(current.generation()) == null;
    }

    /** Whether every key that was written regularly before that time has arrived by now. It may block. */
    boolean areExhausted(long time) {
        return !writes.anyAwaitsItsKey(time) && voucher.vouches(state.get().generation(), true) && catchUp.run();
    }
}
