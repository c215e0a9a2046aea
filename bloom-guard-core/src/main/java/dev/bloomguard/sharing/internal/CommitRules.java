package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.bloomguard.sharing.internal.Reply.Outcome;
import org.jspecify.annotations.Nullable;

/** The writing half of a {@link Member}: when the rows of a write may be committed. */
final class CommitRules {

    private final Identity identity;
    private final Contact contact;
    private final Promise promise;
    private final ProtocolSettings settings;
    private final long lease;

    CommitRules(Identity identity, Contact contact, Promise promise, ProtocolSettings settings) {
        this.identity = identity;
        this.contact = contact;
        this.promise = promise;
        this.settings = settings;
        lease = settings.lease().toNanos();
    }

    /** Until its keys are acknowledged, a write waits for the member's promise to run out. */
    PendingDelivery begin(long now) {
        // With no promise running, delivery is still worth a try: after a long pause the others may have given up.
        long tryUntil = contact.fault(now) != null ? now : now + ProtocolSettings.TIME_OUT.toNanos();
        return new PendingDelivery(now, Math.max(Math.max(tryUntil, promise.until()), identity.joinedBy(now)));
    }

    /** The last reply has acknowledged the write's last keys. */
    void acknowledge(PendingDelivery delivery, long now) {
        // The server knows nothing of leases taken from another, and one whose clock has jumped ends its own too early.
        long unknownLeasesBegunBy = Math.max(promise.untilOnOldServer(), contact.clockJumpedBy());
        boolean leaseMayRun =
                contact.last().outcome() != Outcome.SETTLED_WITH_NO_LEASE || now < unknownLeasesBegunBy + lease;
        delivery.acknowledge(now, promise.untilOnOldServer(), leaseMayRun);
    }

    /** When the write may commit. An acknowledgement can bring it forward. */
    long commitAt(PendingDelivery delivery) {
        if (!delivery.leaseMayRun) {
            return delivery.coveredAt;
        }
        // A member with a longer lease may be rejecting on the word of an exchange from before this one joined.
        long longestLease = lease;
        for (Peer peer : contact.last().members()) {
            longestLease = Math.max(longestLease, MICROSECONDS.toNanos(peer.leaseMicros()));
        }
        return delivery.coveredAt + longestLease;
    }

    /** For a member that refuses writes when cut off: why this one must fail, or null if it need not, or not yet. */
    @Nullable
    String refusal(PendingDelivery delivery, long now) {
        boolean hopeless = (contact.isCutOff(now) && now >= delivery.coveredAt)
                || now - delivery.addedAt > settings.giveUp().toNanos();
        String fault = contact.fault(now);
        return switch (delivery.fate) {
            case ACKNOWLEDGED -> null;
            case DROPPED -> Reasons.OUTBOX_FULL;
            case QUEUED -> !hopeless ? null : fault != null ? fault : Reasons.SILENT;
        };
    }
}
