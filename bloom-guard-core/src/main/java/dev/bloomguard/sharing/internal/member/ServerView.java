package dev.bloomguard.sharing.internal.member;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.sharing.internal.member.Exchange.Reply;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import org.jspecify.annotations.Nullable;

/** What a {@link Member} knows of the server: its last reply, its health and its clock. A member has one exchange at a time. */
final class ServerView {

    private enum Health {
        ANSWERING,
        /** The last exchange failed. */
        FAILING,
        /** The server answers again, but has stored nothing since. One that is out of memory does just that. */
        READ_ONLY
    }

    /** The server keeps a need for leases this much longer than they last, so a smaller jump of its clock is harmless. */
    private static final long HARMLESS_JUMP_MILLIS = 100;

    private final long createdAt;
    private Health health = Health.ANSWERING;
    private String lastFault = "";
    private Reply last = Reply.NONE;
    private boolean inFlight;
    private boolean lastEpochWasNew;
    private long startedAt;
    private long answeredAt;
    private long pausedUntil;
    private long clockJumpedBy;

    ServerView(long now) {
        createdAt = now;
    }

    /**
     * The first beat of this period after that time. Each member counts its beats from its own start, so that the
     * heartbeats of an application's guards do not all reach the server at once.
     */
    long nextBeat(long time, long period) {
        return time + period - Math.floorMod(time - createdAt, period);
    }

    void begin(long now) {
        startedAt = now;
        inFlight = true;
    }

    /** Takes a reply to a request that the server stored, or one that it only had to read for. */
    void succeed(Reply reply, boolean stored, long now) {
        boolean newEpoch = !reply.epoch().equals(last.epoch());
        // A server that loses the hash at once, as under eviction, must not be sent the same keys in a tight loop.
        pausedUntil = newEpoch && lastEpochWasNew ? now + ProtocolTime.UNSETTLED_HEARTBEAT : now;
        lastEpochWasNew = newEpoch;
        if (reply.now() - serverTimeAt(startedAt) >= HARMLESS_JUMP_MILLIS) {
            clockJumpedBy = now;
        }
        last = reply;
        answeredAt = now;
        inFlight = false;
        health = stored || health == Health.ANSWERING ? Health.ANSWERING : Health.READ_ONLY;
    }

    /** The server answered, but did nothing. */
    void discard() {
        inFlight = false;
    }

    void fail(String cause, long now) {
        inFlight = false;
        health = Health.FAILING;
        lastFault = cause;
        pausedUntil = now + ProtocolTime.RETRY;
    }

    /** A member that had given up is given a new chance. */
    void resume() {
        health = health == Health.FAILING ? Health.READ_ONLY : health;
    }

    Reply last() {
        return last;
    }

    boolean hasHadAnswer() {
        return !last.server().isEmpty();
    }

    long startedAt() {
        return startedAt;
    }

    long pausedUntil() {
        return pausedUntil;
    }

    /** When a reply last showed a time so late that the server's clock may have jumped forward. */
    long clockJumpedBy() {
        return clockJumpedBy;
    }

    boolean isFailing() {
        return health == Health.FAILING;
    }

    /** Whether the last exchange failed, or this one hangs. */
    boolean isCutOff(long now) {
        return isFailing() || (inFlight && now - startedAt > ProtocolTime.PROMISE);
    }

    /** Why the server cannot be relied on, in words for an operator, or null. */
    @Nullable
    String fault(long now) {
        return health != Health.ANSWERING ? lastFault : isCutOff(now) ? TroubleReport.SILENT : null;
    }

    /** What the server's clock shows at the least, in milliseconds, when the member's own shows this time. */
    long serverTimeAt(long time) {
        return last.now() + NANOSECONDS.toMillis(ProtocolTime.shortened(time - answeredAt));
    }
}
