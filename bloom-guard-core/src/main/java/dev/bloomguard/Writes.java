package dev.bloomguard;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.internal.Write;
import dev.bloomguard.sharing.internal.Membership;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The way of a written key: into the local filter at once, and to the other instances before its commit. */
final class Writes {

    private final Settings settings;
    private final Scheduler scheduler;
    private final Hasher hasher;
    private final KnownKeys known;
    private final Membership membership;
    private final Counters counters;
    private final Set<OpenWrite> open = ConcurrentHashMap.newKeySet();

    Writes(
            Settings settings,
            Scheduler scheduler,
            Hasher hasher,
            KnownKeys known,
            Membership membership,
            Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.hasher = hasher;
        this.known = known;
        this.membership = membership;
        this.counters = counters;
    }

    void addAndShare(Object key) {
        publish(new long[] {learn(key)}).run();
    }

    Write begin() {
        OpenWrite write = new OpenWrite();
        open.add(write);
        return write;
    }

    boolean anyOpen() {
        return !open.isEmpty();
    }

    /** Whether a write begun by that time has no key yet: it may be about to add the generated key of a visible row. */
    boolean anyAwaitsItsKey(long time) {
        return open.stream().anyMatch(write -> write.begunAt <= time && write.hashesFrom(0).length == 0);
    }

    /** An open transaction may commit after the scan's snapshot, however long ago it added its keys. */
    void addOpenKeysTo(NextFilter filter) {
        open.forEach(write -> Arrays.stream(write.hashesFrom(0)).forEach(filter::addWritten));
    }

    private long learn(Object key) {
        if (hasher.holdsBack(key)) {
            return CANNOT_TELL;
        }
        long hash = hasher.hash(key);
        known.add(hash);
        return hash;
    }

    private Runnable publish(long[] hashes) {
        if (membership == Alone.INSTANCE || hashes.length == 0) {
            return () -> {};
        }
        long start = scheduler.now();
        Membership.Delivery delivery = membership.publish(hashes);
        return () -> {
            try {
                delivery.await();
            } finally {
                counters.writerWaits.increment();
                counters.writerWaitTime.add(scheduler.now() - start);
            }
        };
    }

    private final class OpenWrite implements Write {

        private final long begunAt = scheduler.now();
        private final HashList hashes = new HashList();
        private int shared;
        private long oldestAddedAt;

        @Override
        public void add(@Nullable Object key) {
            if (key != null) {
                long now = scheduler.now();
                keep(learn(key), now);
            }
        }

        @Override
        public void addUnknown() {
            long now = scheduler.now();
            known.add(CANNOT_TELL);
            keep(CANNOT_TELL, now);
        }

        private synchronized void keep(long hash, long addedAt) {
            if (hashes.size() == 0) {
                oldestAddedAt = addedAt;
            }
            hashes.add(hash);
        }

        synchronized long[] hashesFrom(int index) {
            return hashes.copyFrom(index);
        }

        @Override
        public synchronized Runnable share() {
            long now = scheduler.now();
            if (now - oldestAddedAt > settings.overlap() / 2) {
                // Old keys would soon leave the overlap, here and on the other instances.
                oldestAddedAt = now;
                shared = 0;
                known.add(hashesFrom(0));
            }
            long[] unshared = hashesFrom(shared);
            shared = hashes.size();
            return publish(unshared);
        }

        @Override
        public void close() {
            try {
                share().run();
            } catch (RuntimeException refused) {
                Guard.log(Level.DEBUG, settings, "could not share the keys of a transaction that has ended", refused);
            } finally {
                open.remove(this);
            }
        }
    }
}
