package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.sharing.internal.PendingDelivery.Fate;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/*
 * The protocol, as one instance runs it for one guard. It never waits and does no I/O; one lock must cover all calls.
 *
 * Every instance has its own filter, and the server holds a log of new keys and the list of members. Two leases (Gray
 * and Cheriton, "Leases", 1989) keep a reader from rejecting a committed row:
 *
 *  - A reader rejects only on the word of a settled exchange that began at most one lease before its call, and a writer
 *    waits one lease between delivery and commit. So that exchange ran after the delivery.
 *  - A member promises "I commit nothing unannounced until this time". A writer that cannot deliver waits for the
 *    promise to run out. Its member is then overdue and no exchange is settled, until it promises again, which it does
 *    only together with the last of its outbox.
 *
 * Whenever the log may lack a key, the server starts a new epoch: members send their recent keys again, and scan once
 * all have done so. The price is a round trip and a lease for every writing transaction, and that any doubt about one
 * member opens the guards of all. The server's rules are in exchange.lua.
 */
final class Member {

    static final long NEVER = Long.MAX_VALUE;
    static final long PROMISE = ProtocolSettings.PROMISE.toNanos();
    static final long JOIN = SECONDS.toNanos(5);
    static final long CLOSE = SECONDS.toNanos(2);
    private static final long HEARTBEAT = MILLISECONDS.toNanos(500);
    private static final long RETRY = MILLISECONDS.toNanos(250);
    private static final long UNSETTLED_HEARTBEAT = MILLISECONDS.toNanos(125);

    final ReadLease reader;
    private final Learner learner;
    private final ProtocolSettings terms;
    private final LongSupplier clock;
    private final Supplier<String> ids;
    private final Outbox outbox;
    private final long overlap;

    private String id;
    private String format;
    private long joinBy;
    private boolean joined;

    private Reply last = Reply.NONE;
    private long startedAt;
    private long answeredAt;
    private long pausedUntil;
    private boolean inFlight;
    private boolean failed;
    private boolean epochIsNew;
    private @Nullable String fault;
    private long longestLease;

    private long promisedAt;
    private long promisedUntil;
    private long promisedElsewhereUntil;
    private boolean justPromised;

    /** When the rows of all keys that could not be sent are committed. Until it has asked for scans, no promise. */
    private long lossEndsAt = NEVER;

    private long renewalAskedAt = NEVER;
    private long leaveAt = NEVER;
    private long stopAt = NEVER;
    private boolean leaveSent;

    /** The clock gives nanoseconds, from zero or later. */
    Member(Learner learner, ProtocolSettings terms, LongSupplier clock, Supplier<String> ids) {
        this.learner = learner;
        this.terms = terms;
        this.clock = clock;
        this.ids = ids;
        reader = new ReadLease(learner, terms);
        outbox = new Outbox(terms);
        overlap = learner.overlap().toNanos();
        longestLease = terms.lease().toNanos();
        id = ids.get();
        format = learner.formatId();
        joinBy = clock.getAsLong() + JOIN;
    }

    /** The least that another clock advances while this one advances by so much. */
    static long shortened(long nanos) {
        return nanos - nanos / 100;
    }

    /** When to begin the next exchange, given whether a would-be rejection has asked for one. */
    long nextExchangeAt(boolean wanted) {
        long now = clock.getAsLong();
        boolean urgent = !joined
                || failed
                || last.unread()
                || !outbox.isEmpty()
                || renewalIsDue(now)
                || !format.equals(learner.formatId())
                || (mayPromise() && (now >= leaveAt || (isOverdue() && !justPromised)));
        long pause = wanted ? terms.lease().toNanos() / 2 : last.settled() ? HEARTBEAT : UNSETTLED_HEARTBEAT;
        return urgent ? pausedUntil : Math.max(pausedUntil, startedAt + pause);
    }

    Request beginExchange() {
        long now = clock.getAsLong();
        outbox.forgetBefore(now - overlap);
        long[] chunk = outbox.nextChunk();
        noticeFormat();
        boolean complete = mayPromise() && outbox.holdsOnly(chunk);
        boolean leave = complete && now >= leaveAt;
        justPromised = complete && !leave && (isOverdue() || fault != null || now - promisedAt >= HEARTBEAT);
        long until = 0;
        if (justPromised) {
            // It binds from now, whether or not it arrives. On the server's clock, it ends no later than on this one.
            promisedAt = now;
            promisedUntil = now + PROMISE;
            until = last.now() + NANOSECONDS.toMillis(shortened(promisedUntil - answeredAt));
        }
        leaveSent |= leave;
        startedAt = now;
        inFlight = true;
        return new Request(
                self(justPromised, until),
                last.server(),
                last.epoch(),
                last.position(),
                last.members(),
                chunk,
                renewalIsDue(now),
                leave,
                NANOSECONDS.toMillis(overlap) + 1,
                terms);
    }

    /** The learner must have been given the reply's keys. */
    void succeed(Request request, Reply reply) {
        long now = clock.getAsLong();
        if (!reply.server().equals(last.server())) {
            // Others may still be reading from the old server, and trust the promise made there.
            promisedElsewhereUntil = promisedUntil;
        }
        if (request.renew()) {
            lossEndsAt = lossEndsAt <= startedAt ? NEVER : lossEndsAt;
            renewalAskedAt = renewalAskedAt < startedAt ? NEVER : renewalAskedAt;
        }
        boolean newEpoch = !reply.epoch().equals(last.epoch());
        if (newEpoch) {
            reader.startGeneration();
            long forgottenAt = outbox.sendAgain();
            if (forgottenAt > now - overlap) {
                lose(forgottenAt);
            }
        }
        outbox.acknowledge(request.hashes(), now, promisedElsewhereUntil);
        // A server that loses the hash at once, as under eviction, must not be sent the same keys in a tight loop.
        pausedUntil = newEpoch && epochIsNew ? now + UNSETTLED_HEARTBEAT : now;
        epochIsNew = newEpoch;
        last = reply;
        answeredAt = now;
        inFlight = false;
        failed = false;
        joined = request.caller().id().equals(id);
        if (justPromised || request.hashes().length > 0) {
            // A server that is out of memory still answers exchanges that write nothing.
            fault = null;
        }
        // A member with a longer lease may be rejecting on the word of an exchange from before this one joined.
        longestLease = terms.lease().toNanos();
        reply.members().forEach(peer -> longestLease = Math.max(longestLease, 1000 * peer.leaseMicros()));
        boolean formatWasSent = request.caller().format().equals(self(false, 0).format());
        reader.read(reply, reply.settled() && formatWasSent && renewalAskedAt == NEVER, startedAt, now);
    }

    void fail(String cause) {
        inFlight = false;
        failed = true;
        fault = cause;
        pausedUntil = clock.getAsLong() + RETRY;
        reader.suspend();
    }

    /** Whether the last exchange failed, or this one hangs. */
    boolean isCutOff() {
        return failed || (inFlight && clock.getAsLong() - startedAt > PROMISE);
    }

    boolean hasJoined() {
        return joined;
    }

    /** Starts a generation if the learner has named its format: what settled without it says nothing about it. */
    void noticeFormat() {
        String named = learner.formatId();
        if (!named.equals(format)) {
            format = named;
            reader.startGeneration();
        }
    }

    PendingDelivery enqueue(long[] hashes) {
        long now = clock.getAsLong();
        if (stopAt != NEVER) {
            stayFor(now);
        }
        // With no promise running, delivery is still worth a try: after a long pause the others may have given up.
        long tryUntil = fault != null || isCutOff() ? now : now + ProtocolSettings.TIME_OUT.toNanos();
        PendingDelivery ticket =
                new PendingDelivery(now, Math.max(Math.max(tryUntil, promisedUntil), joined ? now : joinBy));
        if (hashes.length == 0) {
            ticket.acknowledge(now, now);
        } else if (!outbox.offer(hashes, ticket)) {
            ticket.fate = Fate.DROPPED;
            lose(now);
        }
        return ticket;
    }

    /** When the write may commit. An acknowledgement can bring it forward. */
    long commitAt(PendingDelivery ticket) {
        return ticket.coveredAt + longestLease;
    }

    /** For a member that refuses writes when cut off: why this one must fail, or null if it need not, or not yet. */
    @Nullable
    String refusal(PendingDelivery ticket) {
        long now = clock.getAsLong();
        boolean hopeless = (isCutOff() && now >= ticket.coveredAt)
                || now - ticket.addedAt > terms.giveUp().toNanos();
        return switch (ticket.fate) {
            case ACKNOWLEDGED -> null;
            case DROPPED -> "too many keys are waiting for Redis";
            case QUEUED -> !hopeless ? null : fault != null ? fault : Reasons.SILENT;
        };
    }

    void askForRenewal() {
        renewalAskedAt = clock.getAsLong();
        reader.startGeneration();
    }

    void close(boolean writesAreOpen) {
        long now = clock.getAsLong();
        stopAt = now + CLOSE;
        leaveAt = writesAreOpen ? NEVER : now;
        if (!writesAreOpen && lossEndsAt != NEVER) {
            lossEndsAt = now;
        }
    }

    /** Whether a closed member has nothing more to send. */
    boolean isFinished() {
        long now = clock.getAsLong();
        if (stopAt == NEVER || (leaveAt != NEVER && now < leaveAt)) {
            return false;
        }
        boolean done = leaveAt == NEVER ? outbox.isEmpty() : leaveSent && !isListed();
        return done || failed || now >= stopAt;
    }

    /** What an operator should hear of, because it lasts: the server's fault or another member's. */
    @Nullable
    String trouble() {
        if (fault != null) {
            return fault;
        }
        if (isCutOff()) {
            return Reasons.SILENT;
        }
        if (lossEndsAt != NEVER) {
            return Reasons.LOSS;
        }
        return reader.awaitsTrimmedRows(clock.getAsLong()) ? Reasons.GAP : Reasons.lasting(last);
    }

    @Nullable
    String doubt(long generation) {
        if (reader.confirmation(generation) != null && !isCutOff()) {
            return null;
        }
        String trouble = trouble();
        return trouble != null ? trouble : reader.mayScan() && last.settled() ? Reasons.STALE : Reasons.SETTLING;
    }

    /** A write after the close: stays a member for as long as that write may stay open. */
    private void stayFor(long now) {
        if (leaveSent || isFinished()) {
            joined = false;
            failed = false;
            joinBy = now + JOIN;
        }
        if (leaveSent) {
            // Under the old id, a leave that arrives late would take away a member that has promised.
            id = ids.get();
            leaveSent = false;
        }
        leaveAt = now + overlap;
        stopAt = leaveAt + CLOSE;
    }

    private void lose(long addedAt) {
        lossEndsAt = Math.max(lossEndsAt == NEVER ? 0 : lossEndsAt, addedAt + overlap);
    }

    private boolean renewalIsDue(long now) {
        return renewalAskedAt != NEVER || now >= lossEndsAt;
    }

    private boolean mayPromise() {
        return joined && !failed && lossEndsAt == NEVER;
    }

    private boolean isListed() {
        return last.members().stream().anyMatch(peer -> peer.id().equals(id));
    }

    private boolean isOverdue() {
        return last.members().stream().noneMatch(peer -> peer.id().equals(id) && peer.promised());
    }

    private Peer self(boolean promised, long until) {
        long leaseMicros = NANOSECONDS.toMicros(terms.lease().toNanos() + 999);
        String named = format.equals(Learner.UNKNOWN_FORMAT) ? "" : format;
        return new Peer(id, promised, until, terms.giveUp().toMillis(), leaseMicros, named);
    }
}
