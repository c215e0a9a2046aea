package dev.bloomguard.sharing.internal.member;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.bloomguard.sharing.internal.member.Exchange.Peer;
import dev.bloomguard.sharing.internal.member.Exchange.Reply.Outcome;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import org.jspecify.annotations.Nullable;

/**
 * The writing half of a {@link Member}: its promise, and when the rows of a write may be committed.
 *
 * <p>The promise is the member's word that it commits nothing unannounced before a certain time. It binds from the moment it
 * is sent, whether or not it arrives. For example, a member has promised until 10 s, and a write comes at 9 s:
 *
 * <ul>
 *   <li>If the server acknowledges the keys and says that no reader has a lease, the write commits at once.
 *   <li>If a reader may have a lease, the write commits one lease after the acknowledgement.
 *   <li>If the server is away, the write commits one lease after 10 s. By then no other member gets a settled exchange.
 * </ul>
 */
final class CommitGate {

    private final Registration registration;
    private final ServerView server;
    private final MemberSettings settings;
    private final long lease;
    private long renewAt;
    private long promisedUntil;
    private long promisedOnOldServerUntil;

    CommitGate(Registration registration, ServerView server, MemberSettings settings) {
        this.registration = registration;
        this.server = server;
        this.settings = settings;
        lease = settings.lease().toNanos();
    }

    void promise(long now, long end) {
        renewAt = server.nextBeat(now, ProtocolTime.HEARTBEAT);
        promisedUntil = Math.max(promisedUntil, end);
    }

    boolean isPromiseDue(long now) {
        return now >= renewAt;
    }

    /** Other members may still be reading from the old server, and trust the promise that was made there. */
    void noticeNewServer() {
        promisedOnOldServerUntil = promisedUntil;
    }

    /** Until its keys are acknowledged, a write waits for the member's promise to run out. */
    PendingDelivery begin(long now) {
        // With no promise running, delivery is still worth a try: after a long pause the others may have given up.
        long tryUntil = server.fault(now) != null ? now : now + ProtocolTime.TIME_OUT.toNanos();
        return new PendingDelivery(now, Math.max(Math.max(tryUntil, promisedUntil), registration.joinedBy(now)));
    }

    /** The last reply has acknowledged the write's last keys. */
    void acknowledge(PendingDelivery delivery, long now) {
        // The server knows nothing of leases taken from another, and one whose clock has jumped ends its own too early.
        long unknownLeasesBegunBy = Math.max(promisedOnOldServerUntil, server.clockJumpedBy());
        boolean leaseMayRun =
                server.last().outcome() != Outcome.SETTLED_WITH_NO_LEASE || now < unknownLeasesBegunBy + lease;
        delivery.acknowledge(now, promisedOnOldServerUntil, leaseMayRun);
    }

    /** When the write may commit. An acknowledgement can bring it forward. */
    long commitAt(PendingDelivery delivery) {
        if (!delivery.leaseMayRun) {
            return delivery.coveredAt;
        }
        // A member with a longer lease may be rejecting on the word of an exchange from before this one joined.
        long longestLease = lease;
        for (Peer peer : server.last().members()) {
            longestLease = Math.max(longestLease, MICROSECONDS.toNanos(peer.leaseMicros()));
        }
        return delivery.coveredAt + longestLease;
    }

    /** For a member that refuses writes when cut off: why this one must fail, or null if it need not, or not yet. */
    @Nullable
    String refusal(PendingDelivery delivery, long now) {
        boolean hopeless = (server.isCutOff(now) && now >= delivery.coveredAt)
                || now - delivery.addedAt > settings.giveUp().toNanos();
        String fault = server.fault(now);
        return switch (delivery.fate) {
            case ACKNOWLEDGED -> null;
            case DROPPED -> TroubleReport.OUTBOX_FULL;
            case QUEUED -> !hopeless ? null : fault != null ? fault : TroubleReport.SILENT;
        };
    }

    enum Fate {
        QUEUED,
        ACKNOWLEDGED,
        /** The outbox was full. */
        DROPPED
    }

    /** What a writer knows of its keys. Guarded by the lock of its {@link Member}. */
    static final class PendingDelivery {

        final long addedAt;
        Fate fate = Fate.QUEUED;

        /** From this time, every exchange of another member either brings it the keys or is not settled. */
        long coveredAt;

        /** Whether another member may go on rejecting, for one lease, on the word of an exchange from before that time. */
        boolean leaseMayRun = true;

        PendingDelivery(long addedAt, long coveredAt) {
            this.addedAt = addedAt;
            this.coveredAt = coveredAt;
        }

        /** A writer that still waits counts its lease from now, since its member may have been dropped until now. */
        void acknowledge(long now, long promisedOnOldServerUntil, boolean leaseMayRun) {
            fate = Fate.ACKNOWLEDGED;
            coveredAt = Math.max(now, Math.min(coveredAt, promisedOnOldServerUntil));
            this.leaseMayRun = leaseMayRun;
        }
    }
}
