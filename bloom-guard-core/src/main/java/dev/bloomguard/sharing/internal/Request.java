package dev.bloomguard.sharing.internal;

import java.util.List;

/**
 * A member's half of an exchange.
 *
 * @param caller the member and its settings; if it is {@code promised}, it promises until that time
 * @param server the server of its last reply, or empty
 * @param epoch the epoch of its last reply, or empty
 * @param position the first entry of that epoch's log that it has not read
 * @param known the members of its last reply
 * @param hashes keys for the log
 * @param renew asks that every member scans again
 * @param leave asks to leave, which like a promise counts only in the caller's epoch
 * @param lease says that the caller will reject on the word of this exchange for one lease, so that writers must wait
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing a million hashes would cost more than it protects.
public record Request(
        Peer caller,
        Claim claim,
        String server,
        String epoch,
        long position,
        List<Peer> known,
        long[] hashes,
        boolean renew,
        boolean leave,
        boolean lease,
        Notices notices,
        long overlapMillis,
        ProtocolSettings settings) {}
