package dev.bloomguard.sharing.internal;

import java.nio.LongBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A member's own keys: those that wait for delivery, and those delivered lately, which a new epoch needs again. */
final class Outbox {

    private final ProtocolSettings terms;
    private final Deque<Batch> waiting = new ArrayDeque<>();
    private final Deque<Batch> delivered = new ArrayDeque<>();
    private long waitingBytes;
    private long deliveredBytes;
    private long forgottenAt = Long.MIN_VALUE;

    Outbox(ProtocolSettings terms) {
        this.terms = terms;
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Takes a write of any size unless the outbox is already full, so that one large import gets through. */
    boolean offer(long[] hashes, PendingDelivery ticket) {
        if (waitingBytes >= terms.bufferBytes()) {
            return false;
        }
        queue(new Batch(hashes, ticket.addedAt, ticket));
        return true;
    }

    /** The oldest waiting keys. They stay until they are acknowledged. */
    long[] nextChunk() {
        int size = 0;
        for (Batch batch : waiting) {
            size += Math.min(batch.hashes.remaining(), terms.chunkKeys() - size);
            if (size == terms.chunkKeys()) {
                break;
            }
        }
        LongBuffer chunk = LongBuffer.allocate(size);
        for (Batch batch : waiting) {
            if (!chunk.hasRemaining()) {
                break;
            }
            chunk.put(batch.hashes.slice().limit(Math.min(batch.hashes.remaining(), chunk.remaining())));
        }
        return chunk.array();
    }

    boolean holdsOnly(long[] chunk) {
        return waitingBytes == (long) Long.BYTES * chunk.length + (long) ProtocolSettings.BATCH_BYTES * waiting.size();
    }

    void acknowledge(long[] chunk, long now, long promisedElsewhereUntil) {
        if (chunk.length == 0) {
            return;
        }
        long newest = Long.MIN_VALUE;
        for (int left = chunk.length; left > 0; ) {
            Batch batch = waiting.getFirst();
            int taken = Math.min(left, batch.hashes.remaining());
            batch.hashes.position(batch.hashes.position() + taken);
            left -= taken;
            waitingBytes -= (long) Long.BYTES * taken;
            newest = Math.max(newest, batch.addedAt);
            if (!batch.hashes.hasRemaining()) {
                waitingBytes -= waiting.removeFirst().bytes();
                if (batch.ticket != null) {
                    batch.ticket.acknowledge(now, promisedElsewhereUntil);
                }
            }
        }
        delivered.add(new Batch(chunk, newest, null));
        deliveredBytes += delivered.getLast().bytes();
        while (deliveredBytes > terms.bufferBytes()) {
            forgetOldest();
        }
    }

    void forgetBefore(long time) {
        while (!delivered.isEmpty() && delivered.getFirst().addedAt < time) {
            forgetOldest();
        }
    }

    /** Queues the delivered keys again, and returns when the newest key was added that is no longer among them. */
    long sendAgain() {
        while (!delivered.isEmpty() && waitingBytes + deliveredBytes > 2 * terms.bufferBytes()) {
            forgetOldest();
        }
        delivered.forEach(this::queue);
        delivered.clear();
        deliveredBytes = 0;
        return forgottenAt;
    }

    private void queue(Batch batch) {
        waiting.add(batch);
        waitingBytes += batch.bytes();
    }

    private void forgetOldest() {
        Batch oldest = delivered.removeFirst();
        deliveredBytes -= oldest.bytes();
        forgottenAt = Math.max(forgottenAt, oldest.addedAt);
    }

    private static final class Batch {
        final LongBuffer hashes;
        final long addedAt;
        final @Nullable PendingDelivery ticket;

        Batch(long[] hashes, long addedAt, @Nullable PendingDelivery ticket) {
            this.hashes = LongBuffer.wrap(hashes);
            this.addedAt = addedAt;
            this.ticket = ticket;
        }

        long bytes() {
            return (long) Long.BYTES * hashes.remaining() + ProtocolSettings.BATCH_BYTES;
        }
    }
}
