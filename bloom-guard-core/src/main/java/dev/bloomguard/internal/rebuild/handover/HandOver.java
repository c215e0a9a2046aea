package dev.bloomguard.internal.rebuild.handover;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.io.IOException;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One instance's place in the {@link ScanQueue}, from its asking until it has scanned or has taken the filter of another.
 *
 * <p>The instance must have begun to collect new keys, as for a scan of its own, before it asks. A scanner notes who has
 * asked before it begins, and offers its filter to those tickets only. So that scan's snapshot is later than the asking, and
 * serves as well as the instance's own would. This rests on the order of events alone: a store that loses or rolls back the
 * queue costs a second scan, and never a key.
 */
public final class HandOver {
    /** What the instance does next. */
    public enum Step {
        WAIT,
        /** Scan, {@link #offer} the result, and {@link #leave}. */
        SCAN,
        /** {@link #take} the filter that is on offer. */
        TAKE
    }

    private static final long RENEWAL_INTERVAL = MICROSECONDS.toNanos(ScanQueue.TURN_LIFE) / 5;
    private static final int MOST_LOSSES = 5;
    private static final int MOST_CONFLICTS = 200;

    private final HandOverStore store;
    private final Scheduler scheduler;
    private volatile ScanQueue.@Nullable Ask ask;
    private volatile @Nullable Long clockOffset;
    private int lossesInARow;
    private String offeredFilter = "";

    public HandOver(HandOverStore store, Scheduler scheduler) {
        this.store = store;
        this.scheduler = scheduler;
    }

    /** The time in nanoseconds on a clock that all instances share, if the store has ever answered. */
    public OptionalLong sharedTime() {
        Long offset = clockOffset;
        return offset == null ? OptionalLong.empty() : OptionalLong.of(scheduler.now() + offset);
    }

    /**
     * Asks, or asks again if the last asking came to nothing. It does not wait for other instances.
     *
     * @param kind a word that is equal for instances whose scans would give the same filter
     * @param takes false if this instance has to see the rows itself
     */
    public Step poll(String kind, boolean takes) throws IOException {
        ScanQueue.Ask before = ask;
        ScanQueue after = change(queue -> {
            ScanQueue.Ask own = ask;
            if (own != null && queue.has(own)) {
                queue.takeTurn(own);
            } else {
                // The time sets apart even two instances that were restored from one checkpoint, with one random state.
                String ticket = queue.now + "-"
                        + Integer.toHexString(ThreadLocalRandom.current().nextInt());
                own = new ScanQueue.Ask(ticket, kind, takes, queue.now);
                queue.asks.add(own);
                ask = own;
            }
        });
        ScanQueue.Ask own = requireNonNull(ask);
        if (after.isScanning(own.ticket())) {
            planRenewal(own);
            return Step.SCAN;
        }
        if (after.offer != null && after.offer.served().contains(own.ticket())) {
            offeredFilter = after.offer.scanner();
            return Step.TAKE;
        }
        if (after.isBeingServed(own.ticket())) {
            lossesInARow = 0;
        } else if (!own.equals(before) && ++lossesInARow > MOST_LOSSES) {
            throw new IOException("Redis keeps losing the queue for scans");
        }
        return Step.WAIT;
    }

    private void planRenewal(ScanQueue.Ask own) {
        scheduler.runAfter(RENEWAL_INTERVAL, Lane.BACKGROUND, () -> {
            if (own.equals(ask)) {
                try {
                    change(queue -> queue.renewTurn(own.ticket()));
                } catch (IOException unanswered) {
                    // The scan is still good for this instance, and the next renewal may be in time.
                }
                planRenewal(own);
            }
        });
    }

    /** Hands the result of this instance's scan to those who wait for it. */
    public void offer(ScanResult result) throws IOException {
        String ticket = requireNonNull(ask).ticket();
        if (change(queue -> {}).isAwaited(ticket)) {
            new FilterChunks(store, ticket).write(result);
            change(queue -> queue.makeOffer(ticket));
        }
    }

    /** Reads the filter on offer. If that fails, the next {@link #poll} asks again. */
    public ScanResult take() throws IOException {
        try {
            return new FilterChunks(store, offeredFilter).read();
        } finally {
            leave();
        }
    }

    /** Gives up the place or the turn, and deletes a filter that nobody else waits for. */
    public void leave() {
        ScanQueue.Ask own = ask;
        ask = null;
        lossesInARow = 0;
        try {
            ScanQueue.Group offer = own == null ? null : change(queue -> queue.remove(own.ticket())).offer;
            if (offer != null && offer.served().isEmpty()) {
                store.deleteChunks(offer.scanner());
            }
        } catch (IOException unanswered) {
            // Tickets and chunks expire.
        }
    }

    /** Applies the rule to the stored queue as one step, and returns the result. It may be applied more than once. */
    private ScanQueue change(Consumer<ScanQueue> rule) throws IOException {
        for (int conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
            HandOverStore.Reading reading = store.read();
            clockOffset = MICROSECONDS.toNanos(reading.now()) - scheduler.now();
            ScanQueue queue = new ScanQueue(reading.queue(), reading.now());
            String before = queue.text();
            rule.accept(queue);
            if (queue.text().equals(before) || store.replace(reading.queue(), queue.text())) {
                return queue;
            }
        }
        throw new IOException("other instances keep changing the queue for scans");
    }
}
