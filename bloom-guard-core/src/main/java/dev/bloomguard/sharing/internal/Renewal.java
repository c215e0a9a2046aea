package dev.bloomguard.sharing.internal;

import static dev.bloomguard.sharing.internal.Timing.NEVER;

/** A {@link Member}'s reasons to ask for a new epoch, which makes every member scan again. */
final class Renewal {

    /** When the guard last asked for it, if that is still to be sent. */
    private long askedAt = NEVER;

    /** If keys were dropped, when all their rows are committed. A scan that began any earlier might miss one. */
    private long lossEndsAt = NEVER;

    void ask(long now) {
        askedAt = now;
    }

    boolean isAskedFor() {
        return askedAt != NEVER;
    }

    /** Keys will never be delivered, and their rows may be committed until this time. */
    void loseKeysUntil(long time) {
        lossEndsAt = hasLostKeys() ? Math.max(lossEndsAt, time) : time;
    }

    /** No write is open, so the rows of the lost keys are committed by now. */
    void endLoss(long now) {
        lossEndsAt = hasLostKeys() ? now : NEVER;
    }

    boolean hasLostKeys() {
        return lossEndsAt != NEVER;
    }

    boolean isDue(long now) {
        return isAskedFor() || now >= lossEndsAt;
    }

    /** The server has had a request for renewal that was made at this time. Reasons that arose later remain. */
    void succeed(long startedAt) {
        lossEndsAt = lossEndsAt <= startedAt ? NEVER : lossEndsAt;
        askedAt = askedAt < startedAt ? NEVER : askedAt;
    }
}
