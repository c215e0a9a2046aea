package dev.bloomguard.sharing.internal;

import java.time.Duration;

/**
 * The settings and bounds of one member.
 *
 * @param lease how long an exchange vouches for rejections, and so how long a writer waits after its delivery
 * @param giveUp how long the others wait for this member once it is overdue
 * @param chunkKeys the most keys in a request; a reply ends with the entry that reaches as many
 * @param bufferBytes the size at which the outbox is full, and the most that is kept for sending again
 * @param logBytes the size beyond which the log is trimmed even within the overlap
 */
public record ProtocolSettings(Duration lease, Duration giveUp, int chunkKeys, long bufferBytes, long logBytes) {

    /** How long a promise lasts. */
    static final Duration PROMISE = Duration.ofSeconds(2);

    /** How long a transport waits for a reply. */
    public static final Duration TIME_OUT = Duration.ofMillis(500);

    /** What a batch of keys costs beyond its hashes, in a buffer or in the log. */
    static final int BATCH_BYTES = 64;

    public static ProtocolSettings of(Duration lease, Duration giveUp) {
        return new ProtocolSettings(lease, giveUp, 1 << 15, 16 << 20, 32 << 20);
    }
}
