package dev.bloomguard.sharing.internal;

import java.util.List;

/**
 * The server's half of an exchange. Times are milliseconds on the server's clock.
 *
 * @param server names one run of one primary, and so one clock
 * @param position the first entry that the caller has not read
 * @param missedAt when the newest entry was written that was trimmed before the caller read it, or 0 if there is no gap
 * @param unread whether entries remain
 * @param hashes the keys in the entries read
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing a million hashes would cost more than it protects.
public record Reply(
        Outcome outcome,
        String server,
        String epoch,
        long now,
        long position,
        long missedAt,
        boolean unread,
        List<Peer> members,
        Notices notices,
        long[] hashes) {

    /** What a member knows before its first exchange. */
    static final Reply NONE = empty(Outcome.UNSETTLED);

    /** How the members stand after an exchange. */
    public enum Outcome {
        /** Another process uses the caller's id. The server did nothing, and the rest of the reply means nothing. */
        ID_TAKEN,
        UNSETTLED,
        /** The epoch is older than a promise, and all members are promised and have the same settings. */
        SETTLED,
        /** Settled, and no member relies on an earlier exchange. It is said only in answer to a delivery of keys. */
        SETTLED_WITH_NO_LEASE
    }

    static Reply empty(Outcome outcome) {
        return new Reply(outcome, "", "", 0, 0, 0, false, List.of(), Notices.NONE, new long[0]);
    }

    boolean settled() {
        return outcome == Outcome.SETTLED || outcome == Outcome.SETTLED_WITH_NO_LEASE;
    }
}
