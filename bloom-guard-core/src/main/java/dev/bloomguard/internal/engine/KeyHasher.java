package dev.bloomguard.internal.engine;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.internal.Learner;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Hashes keys in a guard's key format, which a source may be unable to name until its database is up. */
final class KeyHasher {

    private static final int MAX_EARLY_KEYS = 100_000;
    private static final long ASK_AGAIN = SECONDS.toNanos(10);

    private final Settings settings;
    private final Scheduler scheduler;
    private final Doubts doubts;
    private final LiveFilter filter;
    private final CountDownLatch firstAnswer = new CountDownLatch(1);
    private volatile @Nullable KeyFormat format;
    private volatile String sharedSuffix = "";

    // Guarded by this.
    private final List<Object> earlyKeys = new ArrayList<>();
    private long mayAskAt;

    KeyHasher(Settings settings, Scheduler scheduler, Doubts doubts, LiveFilter filter) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.doubts = doubts;
        this.filter = filter;
        this.format = settings.format();
    }

    boolean knowsFormat() {
        return format != null;
    }

    String formatId() {
        KeyFormat current = format;
        return current == null ? Learner.UNKNOWN_FORMAT : current.id();
    }

    /**
     * The id that other instances see. An instance that cannot learn every key that it writes shows another one, so that
     * those which have not noticed the cause are in doubt too.
     */
    String sharedFormatId() {
        return knowsFormat() ? formatId() + sharedSuffix : Learner.UNKNOWN_FORMAT;
    }

    long hash(@Nullable Object key) {
        KeyFormat current = format;
        try {
            return current == null ? CANNOT_TELL : current.hash(key);
        } catch (RuntimeException uninterpretable) {
            return CANNOT_TELL;
        }
    }

    /** For the key of a row, which the filter will lack if the format cannot interpret it. */
    long hashOfRow(Object key) {
        long hash = hash(key);
        if (hash == CANNOT_TELL) {
            filter.noteUninterpretable(key);
        }
        return hash;
    }

    long hashLong(long key) {
        KeyFormat current = format;
        try {
            return current == null ? CANNOT_TELL : current.hashLong(key);
        } catch (RuntimeException uninterpretable) {
            return CANNOT_TELL;
        }
    }

    /** Keeps a key that is added before the format is known, to learn it then. Returns whether it did. */
    synchronized boolean holdBack(Object key) {
        return format == null && earlyKeys.size() < MAX_EARLY_KEYS && earlyKeys.add(key);
    }

    /**
     * If the format is unknown, has a worker ask the source for it. Callers wait for the answer to the first such question
     * only, and only until one of them runs out of patience: they may hold the very connections that the source needs.
     */
    void awaitFormat(long patience) {
        if (format != null) {
            return;
        }
        askOnAWorker();
        try {
            if (patience > 0 && !firstAnswer.await(patience, NANOSECONDS)) {
                firstAnswer.countDown();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void askOnAWorker() {
        if (scheduler.now() >= mayAskAt) {
            mayAskAt = Long.MAX_VALUE;
            scheduler.run(Lane.BACKGROUND, this::tryToAskSource);
        }
    }

    void tryToAskSource() {
        try {
            askSource();
        } catch (Exception notYet) {
            new GuardLog(settings.name()).write(Level.DEBUG, "has no key format yet", notYet);
        } finally {
            synchronized (this) {
                mayAskAt = scheduler.now() + ASK_AGAIN;
            }
        }
    }

    /** Returns whether the guard can learn every new key of the source. If it cannot, it is now in doubt. */
    boolean askSource() throws Exception {
        try {
            KeyFormat named = settings.format() == null ? settings.source().keyFormat() : null;
            String unseenWriter = settings.source() instanceof ConfirmingSource own ? own.findUnseenWriter() : null;
            if (unseenWriter != null) {
                doubts.raiseAndWarn(Doubt.UNSEEN_WRITER, unseenWriter);
            }
            if (named != null) {
                adopt(named, unseenWriter == null);
            }
            return unseenWriter == null;
        } finally {
            firstAnswer.countDown();
        }
    }

    private synchronized void adopt(KeyFormat named, boolean learnsEveryKey) {
        if (format == null) {
            sharedSuffix = learnsEveryKey ? "" : "+confirming";
            format = named;
            filter.addAll(earlyKeys.stream().mapToLong(this::hashOfRow).toArray());
            earlyKeys.clear();
        } else if (!formatId().equals(named.id())) {
            // Recent keys, open transactions and other instances all hold hashes of the old format.
            doubts.raiseAndWarn(
                    Doubt.FORMAT_CHANGED,
                    "the key format changed from " + formatId() + " to " + named.id() + "; restart the application");
        }
    }
}
