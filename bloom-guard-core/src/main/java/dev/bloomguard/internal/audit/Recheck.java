package dev.bloomguard.internal.audit;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.internal.confirm.Confirmer;
import dev.bloomguard.internal.confirm.SourceClient;
import dev.bloomguard.internal.lookup.GuardLog;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.runtime.BackOff;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.Presence;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Asks the source, at most once a second, about the keys that the filter has rejected: all of them in light traffic, and
 * the first few hundred in a flood. So an unknown writer is noticed within a second of the first wrong rejection.
 *
 * <p>A key log has no unknown writers, and exists to spare the database such probes. There a few keys now and then will do.
 */
public final class Recheck {

    private static final int MOST_KEYS = 500;

    /** A flood of one key must not take this object's lock for ever. */
    private static final int MOST_REJECTIONS = 10 * MOST_KEYS;

    private static final long INTERVAL = SECONDS.toNanos(1);
    private static final long GATHERING = MILLISECONDS.toNanos(500);

    private final Scheduler scheduler;
    private final KeyHasher hasher;
    private final SourceClient source;
    private final Confirmer confirmer;
    private final Audit audit;
    private final GuardLog log;
    private final int mostKeys;
    private final long interval;
    private volatile boolean hasRoom;

    // Guarded by this.
    private final BackOff whenSlow = new BackOff(SECONDS.toNanos(30), HOURS.toNanos(1));
    private Map<Long, Object> rejected = new LinkedHashMap<>();
    private int rejections;
    private long notBefore;

    public Recheck(
            Settings settings,
            Scheduler scheduler,
            KeyHasher hasher,
            SourceClient source,
            Confirmer confirmer,
            Audit audit) {
        this.scheduler = scheduler;
        this.hasher = hasher;
        this.source = source;
        this.confirmer = confirmer;
        this.audit = audit;
        this.log = settings.log();
        this.mostKeys = settings.keyLog() == null ? MOST_KEYS : MOST_KEYS / 50;
        this.interval = settings.keyLog() == null ? INTERVAL : 10 * INTERVAL;
        hasRoom = settings.auditOneIn() > 0 && settings.source() instanceof QueryableKeySource;
    }

    /** Whether it takes another key now. In a flood this one read is all that a rejection pays. */
    public boolean hasRoom() {
        return hasRoom;
    }

    public synchronized void add(Object key, long hash) {
        if (!hasRoom) {
            return;
        }
        if (rejections++ == 0) {
            var unused = scheduler.after(
                    Math.max(GATHERING, notBefore - scheduler.now()), () -> scheduler.run(Lane.BACKGROUND, this::run));
        }
        rejected.putIfAbsent(hash, key);
        hasRoom = rejected.size() < mostKeys && rejections < MOST_REJECTIONS;
    }

    private void run() {
        List<Object> keys = new ArrayList<>();
        takeRejected().forEach((hash, key) -> {
            // The caller may have changed a list or an array since.
            if (hasher.hash(key) == hash && source.canLookFor(key)) {
                keys.add(key);
            }
        });
        if (!keys.isEmpty() && source.canConfirm()) {
            long start = scheduler.now();
            var unused = confirmer.askForGuard(keys).thenAccept(answers -> {
                restIfSlow(scheduler.now() - start);
                IntStream.range(0, answers.length)
                        .filter(i -> answers[i] == Presence.PRESENT)
                        .forEach(i -> audit.report(Finding.Finder.RECHECK, null, List.of(keys.get(i))));
            });
        }
    }

    private synchronized Map<Long, Object> takeRejected() {
        if (scheduler.now() < notBefore) {
            // The last recheck proved slow after this one was planned.
            scheduler.runAfter(notBefore - scheduler.now(), Lane.BACKGROUND, this::run);
            return Map.of();
        }
        Map<Long, Object> taken = rejected;
        rejected = new LinkedHashMap<>();
        rejections = 0;
        notBefore = scheduler.now() + interval;
        hasRoom = true;
        return taken;
    }

    /** One slow statement may be chance. After a second, the recheck costs the database more than it is worth. */
    private synchronized void restIfSlow(long took) {
        if (took < SourceClient.SLOW) {
            whenSlow.reset();
            return;
        }
        long rest = whenSlow.next(scheduler.now());
        if (rest > 0) {
            notBefore = scheduler.now() + rest;
            log.write(
                    Level.WARNING,
                    "stops rechecking rejected keys for " + NANOSECONDS.toSeconds(rest)
                            + " s, because that is slow. The database may be overloaded, or the key may lack an index");
        }
    }
}
