package dev.bloomguard.sharing.internal;

import java.util.List;

/**
 * The server's half of an exchange. Times are milliseconds on the server's clock.
 *
 * @param server names one run of one primary, and so one clock
 * @param position the first entry that the caller has not read
 * @param missedAt when the newest entry was written that was trimmed before the caller read it, or 0 if there is no gap
 * @param unread whether entries remain
 * @param settled whether the epoch is older than a promise, and all members are promised and have the same settings
 * @param hashes the keys of the other members in the entries read
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing a million hashes would cost more than it protects.
public record Reply(
        String server,
        String epoch,
        long now,
        long position,
        long missedAt,
        boolean unread,
        boolean settled,
        List<Peer> members,
        long[] hashes) {

    /** What a member knows before its first exchange. */
    static final Reply NONE = new Reply("", "", 0, 0, 0, false, false, List.of(), new long[0]);
}
