package dev.bloomguard.sharing.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why sharing keeps a guard from rejecting, in words for an operator. */
final class Reasons {

    static final String SILENT = "Redis does not answer";
    static final String SETTLING = "waiting for the instances to settle";
    static final String STALE = "the filter may lack keys of other instances; a rebuild follows";
    static final String LOSS =
            "this instance wrote more keys than it could keep for Redis; all instances rebuild after the overlap";
    static final String GAP =
            "keys left the log in Redis before this instance read them; it rebuilds after the overlap";
    static final String OUTBOX_FULL = "too many keys are waiting for Redis";
    static final String UNSHARED = "an instance of this application does not share this guard, and may write its table"
            + " unnoticed; a rebuild follows when the last such instance has gone";

    private Reasons() {}

    static String tooSlow(Duration lease) {
        return "Redis answers too slowly for the lease of " + lease.toNanos() / 1e6 + " ms, because it is far away or"
                + " this host is overloaded; a lease of more than two round trips helps";
    }

    /** What unsettles the members, leaving out the moment that a join or a new epoch takes. */
    static @Nullable String lasting(Reply reply) {
        if (reply.settled()) {
            return null;
        }
        for (Peer peer : reply.members()) {
            for (Peer other : reply.members()) {
                if (peer.differsFrom(other)) {
                    return "the instances have different settings: " + settings(peer) + " and " + settings(other);
                }
            }
        }
        for (Peer peer : reply.members()) {
            if (!peer.promised() && reply.now() - peer.until() > ProtocolSettings.PROMISE.toMillis()) {
                return "another instance is overdue, and may be writing keys that it cannot share; it is dropped "
                        + peer.giveUpMillis() + " ms after its last promise";
            }
        }
        return null;
    }

    private static String settings(Peer peer) {
        String format = peer.format().isEmpty() ? Learner.UNKNOWN_FORMAT : peer.format();
        return "(key format " + format + ", lease " + peer.leaseMicros() / 1000.0 + " ms)";
    }
}
