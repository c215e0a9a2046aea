package dev.bloomguard.internal.rebuild;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.Write;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.rebuild.Scanner.Watch;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Delivery;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The way of a written key: into the local filter at once, and to the other instances before its commit. */
public final class Writes implements KeyWrites, Scanner.Watcher {

    /** Without the key format a key cannot be shared, and the other instances would have to rebuild. */
    private static final long WAIT_FOR_FORMAT = SECONDS.toNanos(2);

    private static final int MOST_EARLY_SENDS = 4;

    private final Settings settings;
    private final Scheduler scheduler;
    private final KeyHasher hasher;
    private final LiveFilter filter;
    private final Announcer announcer;
    private final Counters counters;
    private final Set<OpenWrite> open = ConcurrentHashMap.newKeySet();

    public Writes(
            Settings settings,
            Scheduler scheduler,
            KeyHasher hasher,
            LiveFilter filter,
            Announcer announcer,
            Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.hasher = hasher;
        this.filter = filter;
        this.announcer = announcer;
        this.counters = counters;
    }

    /** Adds one key outside any transaction that the guard can see. */
    public void addAndShare(Object key) {
        long hash = learn(key);
        await(List.of(announcer.announce(List.of(new long[] {hash}))));
    }

    @Override
    public Write begin() {
        OpenWrite write = new OpenWrite();
        open.add(write);
        return write;
    }

    @Override
    public boolean mayInterpret(@Nullable Object key) {
        awaitFormat();
        return !hasher.knowsFormat() || hasher.hash(key) != CANNOT_TELL;
    }

    @Override
    public boolean holds(Object key) {
        return filter.holdsWithoutDoubt(hasher.hash(key));
    }

    @Override
    public boolean mayWait() {
        return announcer.reachesOthers();
    }

    public boolean anyOpen() {
        return !open.isEmpty();
    }

    /** Whether a write begun by that time has no key yet: it may be about to add the generated key of a visible row. */
    public boolean anyAwaitsItsKey(long time) {
        return open.stream().anyMatch(write -> write.begunAt <= time && write.isEmpty());
    }

    /** An open transaction may commit after the scan's snapshot, however long ago it added its keys. */
    @Override
    public Watch beginScan(NextFilter next) {
        open.forEach(write -> next.addWritten(write.allHashes()));
        return () -> {};
    }

    /**
     * Other instances keep a key for their scans only for the overlap, and any part of an open write may commit at any
     * moment. So the keys of a write that stays open are sent again in time. Called four times in each overlap.
     */
    public void keepOpenWritesAlive() {
        long now = scheduler.now();
        for (OpenWrite write : open) {
            if (write.hasOldKeys(now)) {
                scheduler.run(Lane.BACKGROUND, write::renewOldKeys);
            }
        }
    }

    private long learn(Object key) {
        awaitFormat();
        if (!hasher.knowsFormat() && hasher.holdBack(key)) {
            return CANNOT_TELL;
        }
        long hash = hasher.hashOfRow(key);
        filter.add(hash, scheduler.now());
        return hash;
    }

    private void awaitFormat() {
        hasher.awaitFormat(settings.learnsWrites() ? WAIT_FOR_FORMAT : 0);
    }

    private void await(List<Delivery> deliveries) {
        if (deliveries.stream().allMatch(Delivery.NONE::equals)) {
            return;
        }
        long start = scheduler.now();
        try {
            deliveries.forEach(Delivery::await);
        } finally {
            counters.writerWaits.increment();
            counters.writerWaitTime.add(scheduler.now() - start);
        }
    }

    private final class OpenWrite implements Write {

        private static final long NO_KEYS = Long.MAX_VALUE;

        private final long begunAt = scheduler.now();
        private volatile long oldestKeyAt = NO_KEYS;

        // Guarded by this.
        private final HashList hashes = new HashList();
        private final List<Delivery> unawaited = new ArrayList<>();
        private int sent;
        private int earlySends;

        @Override
        public void add(@Nullable Object key) {
            if (key != null) {
                noteFirstKey();
                keep(learn(key));
            }
        }

        @Override
        public void addUnknown() {
            noteFirstKey();
            filter.add(CANNOT_TELL, scheduler.now());
            keep(CANNOT_TELL);
        }

        private void noteFirstKey() {
            if (oldestKeyAt == NO_KEYS) {
                oldestKeyAt = scheduler.now();
            }
        }

        private synchronized void keep(long hash) {
            hashes.add(hash);
        }

        synchronized boolean isEmpty() {
            return hashes.size() == 0;
        }

        synchronized List<long[]> allHashes() {
            return hashes.chunksFrom(0);
        }

        boolean hasOldKeys(long now) {
            return oldestKeyAt != NO_KEYS && now - oldestKeyAt > settings.overlap() / 2;
        }

        synchronized void renewOldKeys() {
            long now = scheduler.now();
            if (hasOldKeys(now)) {
                oldestKeyAt = now;
                sent = 0;
                unawaited.clear();
                send();
                allHashes().forEach(filter::addAll);
            }
        }

        private void send() {
            if (sent < hashes.size()) {
                Delivery delivery = announcer.announce(hashes.chunksFrom(sent));
                sent = hashes.size();
                if (!delivery.equals(Delivery.NONE)) {
                    unawaited.add(delivery);
                }
            }
        }

        @Override
        public synchronized void sendEarly() {
            if (sent < hashes.size() && earlySends < MOST_EARLY_SENDS) {
                earlySends++;
                send();
            }
        }

        @Override
        public synchronized Runnable share() {
            renewOldKeys();
            send();
            if (unawaited.isEmpty()) {
                return () -> {};
            }
            List<Delivery> deliveries = List.copyOf(unawaited);
            return () -> {
                try {
                    await(deliveries);
                } finally {
                    // Not sooner, because a second thread of this write must wait for these keys too.
                    forget(deliveries);
                }
            };
        }

        private synchronized void forget(List<Delivery> awaited) {
            unawaited.removeAll(awaited);
        }

        @Override
        public void close() {
            try {
                share().run();
            } catch (RuntimeException refused) {
                settings.log().write(Level.DEBUG, "could not share the keys of a transaction that has ended", refused);
            } finally {
                open.remove(this);
            }
        }
    }
}
