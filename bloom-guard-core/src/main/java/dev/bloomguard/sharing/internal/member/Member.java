package dev.bloomguard.sharing.internal.member;

import static dev.bloomguard.sharing.internal.transport.ProtocolTime.NEVER;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.member.CommitGate.Fate;
import dev.bloomguard.sharing.internal.member.CommitGate.PendingDelivery;
import dev.bloomguard.sharing.internal.member.Exchange.Peer;
import dev.bloomguard.sharing.internal.member.Exchange.Reply;
import dev.bloomguard.sharing.internal.member.Exchange.Reply.Outcome;
import dev.bloomguard.sharing.internal.member.Exchange.Request;
import dev.bloomguard.sharing.internal.roster.Coverage;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/*
 * The protocol, as one instance runs it for one guard. It never waits and does no I/O; one lock must cover all calls.
 *
 * Every instance has its own filter, and the server holds a log of new keys and the list of members. Two kinds of lease
 * (Gray and Cheriton, "Leases", 1989) keep a reader from rejecting a committed row:
 *
 *  - A reader rejects only on the word of a settled exchange that began after its call. In a flood that would be slow, so
 *    the member asks for a lease, and then an exchange also serves the calls of the next few milliseconds. The server
 *    records that need and tells writers, who wait one lease between delivery and commit. Either way, the reader's
 *    exchange ran after the delivery.
 *  - A member promises "I commit nothing unannounced until this time". A writer that cannot deliver waits for the
 *    promise to run out. Its member is then overdue and no exchange is settled, until it promises again, which it does
 *    only together with the last of its outbox. A promise never reaches past the time for which the roster rules out
 *    writes by instances that lack the guard, so those unsettle the members in the same way.
 *
 * Whenever the log may lack a key, the server starts a new epoch: members send their recent keys again, and scan once
 * all have done so. The price is a round trip for every writing transaction, and that any doubt about one member puts the
 * guards of all in doubt. The server's rules are in exchange.lua.
 */
final class Member {

    final ReadLease reader;
    final CommitGate writer;
    final NoticeBoard notices;

    private final Learner learner;
    private final MemberSettings settings;
    private final LongSupplier clock;
    private final long lease;
    private final long overlap;

    private final Registration registration;
    private final ServerView server;
    private final Outbox outbox;

    private String format;
    private boolean lastRequestPromised;
    private boolean lastRequestTookLease;
    private Coverage coverage;

    /** When the guard last asked for a new epoch, which makes every member scan again, if that is still to be sent. */
    private long renewalAskedAt = NEVER;

    /** If keys were dropped, when all their rows are committed. A scan that began any earlier might miss one. */
    private long lossEndsAt = NEVER;

    /** The clock gives nanoseconds, from zero or later. */
    Member(Learner learner, MemberSettings settings, Coverage coverage, LongSupplier clock, Supplier<String> ids) {
        this.learner = learner;
        this.settings = settings;
        this.coverage = coverage;
        this.clock = clock;
        lease = settings.lease().toNanos();
        overlap = learner.overlap().toNanos();
        format = learner.formatId();
        server = new ServerView(clock.getAsLong());
        reader = new ReadLease(learner, settings);
        notices = new NoticeBoard(learner, server);
        registration = new Registration(ids, clock.getAsLong());
        outbox = new Outbox(settings);
        writer = new CommitGate(registration, server, settings);
    }

    /** When to begin the next exchange, given whether a would-be rejection has asked for one. */
    long nextExchangeAt(boolean wanted) {
        if (hasSomethingToSettle(clock.getAsLong())) {
            return server.pausedUntil();
        }
        long period = server.last().settled() ? ProtocolTime.HEARTBEAT : ProtocolTime.UNSETTLED_HEARTBEAT;
        long due = server.nextBeat(server.startedAt(), period);
        if (wanted) {
            // Asking at half the lease brings the next grant before this one ends, so a flood does not wait.
            due = Math.min(due, server.startedAt() + (lastRequestTookLease ? lease / 2 : 0));
        }
        return Math.max(server.pausedUntil(), due);
    }

    private boolean hasSomethingToSettle(long now) {
        return !isInTouch()
                || server.last().unread()
                || !outbox.isEmpty()
                || isRenewalDue(now)
                || notices.hasNews()
                || !format.equals(learner.formatId())
                || (mayLeave() && registration.isTimeToLeave(now))
                || (mayPromise(now) && isOverdue() && !lastRequestPromised);
    }

    /** A reader may go on rejecting for one lease after the last moment of a promise. */
    private long coveredUntil() {
        return coverage.until() - lease;
    }

    private boolean isInTouch() {
        return registration.hasJoined() && !server.isFailing();
    }

    /** Leaving, like promising, tells the others that they have all of this member's keys. */
    private boolean mayLeave() {
        return isInTouch() && !hasLostKeys();
    }

    private boolean mayPromise(long now) {
        return mayLeave() && now < coveredUntil();
    }

    private boolean isOverdue() {
        return !isListedAs(Peer::promised);
    }

    private boolean isListedAs(Predicate<Peer> test) {
        for (Peer peer : server.last().members()) {
            if (peer.id().equals(registration.id())) {
                return test.test(peer);
            }
        }
        return false;
    }

    Request beginExchange(boolean takeLease) {
        long now = clock.getAsLong();
        outbox.forgetBefore(now - overlap);
        long[] chunk = outbox.nextChunk();
        noticeFormat();
        boolean sendsAll = outbox.holdsOnly(chunk);
        boolean leaves = sendsAll && mayLeave() && registration.isTimeToLeave(now);
        boolean promises = sendsAll
                && !leaves
                && mayPromise(now)
                && (isOverdue() || server.fault(now) != null || writer.isPromiseDue(now));
        long promisedUntil = 0;
        if (promises) {
            long end = Math.min(now + ProtocolTime.PROMISE, coveredUntil());
            writer.promise(now, end);
            promisedUntil = server.serverTimeAt(end);
        }
        if (leaves) {
            registration.noteAskedToLeave();
        }
        lastRequestPromised = promises;
        lastRequestTookLease = takeLease;
        server.begin(now);
        Reply last = server.last();
        long leaseMicros = NANOSECONDS.toMicros(lease + 999);
        return new Request(
                new Peer(
                        registration.id(),
                        promises,
                        promisedUntil,
                        settings.giveUp().toMillis(),
                        leaseMicros,
                        namedFormat()),
                registration.claim(promises || leaves || chunk.length > 0, now),
                last.server(),
                last.epoch(),
                last.position(),
                last.members(),
                chunk,
                isRenewalDue(now),
                leaves,
                takeLease,
                notices.toSend(now),
                NANOSECONDS.toMillis(overlap) + 1,
                settings);
    }

    /** The learner must have been given the reply's keys. */
    void succeed(Request request, Reply reply) {
        long now = clock.getAsLong();
        if (reply.outcome() == Outcome.ID_TAKEN) {
            server.discard();
            reader.suspend();
            registration.joinUnderNewId(now);
            return;
        }
        if (!reply.server().equals(server.last().server())) {
            writer.noticeNewServer();
        }
        if (request.renew()) {
            // Reasons for a new epoch that arose after the request remain.
            lossEndsAt = lossEndsAt <= server.startedAt() ? NEVER : lossEndsAt;
            renewalAskedAt = renewalAskedAt < server.startedAt() ? NEVER : renewalAskedAt;
        }
        if (!reply.epoch().equals(server.last().epoch())) {
            enterNewEpoch(now);
        }
        registration.succeed(request);
        server.succeed(reply, wasStored(request, reply), now);
        outbox.acknowledge(request.hashes(), delivery -> writer.acknowledge(delivery, now));
        notices.hear(reply);
        boolean formatWasSent = request.caller().format().equals(namedFormat());
        boolean settled = reply.settled() && formatWasSent && renewalAskedAt == NEVER && now < coveredUntil();
        reader.read(request, reply, settled, server.startedAt(), now);
    }

    private void enterNewEpoch(long now) {
        reader.startGeneration();
        long forgottenAt = outbox.sendAgain();
        if (forgottenAt > now - overlap) {
            loseKeysUntil(forgottenAt + overlap);
        }
    }

    /** The server stores a promise, keys, and the time of an overdue member's call. */
    private static boolean wasStored(Request request, Reply reply) {
        String id = request.caller().id();
        return request.claim().replacesStamp()
                || reply.members().stream().anyMatch(peer -> peer.id().equals(id) && peer.until() == reply.now());
    }

    void fail(String cause) {
        server.fail(cause, clock.getAsLong());
        reader.suspend();
    }

    /** Starts a generation if the learner has named its format: what settled without it says nothing about it. */
    void noticeFormat() {
        String named = learner.formatId();
        if (!named.equals(format)) {
            format = named;
            reader.startGeneration();
        }
    }

    void hearRoster(Coverage latest) {
        if (isClosed()) {
            return;
        }
        coverage = latest;
        if (latest.missedWrites()) {
            askForRenewal();
        }
    }

    void askForRenewal() {
        renewalAskedAt = clock.getAsLong();
        reader.startGeneration();
    }

    private boolean isRenewalDue(long now) {
        return renewalAskedAt != NEVER || now >= lossEndsAt;
    }

    /** Keys will never be delivered, and their rows may be committed until this time. */
    private void loseKeysUntil(long time) {
        lossEndsAt = hasLostKeys() ? Math.max(lossEndsAt, time) : time;
    }

    private boolean hasLostKeys() {
        return lossEndsAt != NEVER;
    }

    /** Queues the keys of one write. The arrays must not change afterwards. */
    PendingDelivery enqueue(List<long[]> parts) {
        long now = clock.getAsLong();
        if (isClosed()) {
            stayForWrite(now);
        }
        PendingDelivery delivery = writer.begin(now);
        long keys = parts.stream().mapToLong(part -> part.length).sum();
        if (keys == 0) {
            delivery.acknowledge(now, now, false);
        } else if (!outbox.offer(parts, keys, delivery)) {
            delivery.fate = Fate.DROPPED;
            loseKeysUntil(now + overlap);
        }
        return delivery;
    }

    private void stayForWrite(long now) {
        if (registration.hasAskedToLeave()) {
            // Under the old id, a leave that arrives late would take away a member that has promised.
            registration.joinUnderNewId(now);
            server.resume();
        } else if (isFinished()) {
            registration.joinAgain(now);
            server.resume();
        }
        registration.stayUntil(now + overlap);
    }

    void close(boolean writesAreOpen) {
        long now = clock.getAsLong();
        registration.close(writesAreOpen, now);
        // A closed guard rejects nothing, and its instance soon stops reading the roster.
        coverage = Coverage.UNCHECKED;
        if (!writesAreOpen && hasLostKeys()) {
            // The rows of the lost keys are committed by now.
            lossEndsAt = now;
        }
    }

    /** Whether a closed member has nothing more to send. */
    boolean isFinished() {
        return isClosed()
                && registration.isOver(
                        clock.getAsLong(), !outbox.isEmpty(), isListedAs(any -> true), server.isFailing());
    }

    boolean isClosed() {
        return registration.isClosed();
    }

    boolean hasJoined() {
        return registration.hasJoined();
    }

    /** Whether the last exchange failed, or this one hangs. */
    boolean isCutOff() {
        return server.isCutOff(clock.getAsLong());
    }

    /** Whether an exchange has begun after this time, so that a lookup of that time needs no further one. */
    boolean hasBegunExchangeAfter(long time) {
        return server.startedAt() > time;
    }

    /** Whether the members are unlikely to settle within the time that a scan would wait for that. */
    boolean isStuck(long now) {
        return server.isCutOff(now) || isKeptWaitingByRoster(now);
    }

    private boolean isKeptWaitingByRoster(long now) {
        return coverage.trouble() != null && now >= coveredUntil();
    }

    /** What an operator should hear of, because it lasts: the server's fault or another instance's. */
    @Nullable
    String trouble() {
        long now = clock.getAsLong();
        String fault = server.fault(now);
        if (fault != null) {
            return fault;
        }
        if (hasLostKeys()) {
            return TroubleReport.LOSS;
        }
        if (isKeptWaitingByRoster(now)) {
            return coverage.trouble();
        }
        return reader.awaitsTrimmedRows(now) ? TroubleReport.GAP : TroubleReport.lasting(server.last());
    }

    /** Why a filter of this generation cannot reject, or null. */
    @Nullable
    String doubt(long generation) {
        if (reader.grant(generation) != null && !isCutOff()) {
            return null;
        }
        String trouble = trouble();
        if (trouble != null) {
            return trouble;
        }
        return reader.mayScan() && server.last().settled() ? TroubleReport.STALE : TroubleReport.SETTLING;
    }

    private String namedFormat() {
        return format.equals(Learner.UNKNOWN_FORMAT) ? "" : format;
    }
}
