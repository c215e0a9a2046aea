package dev.bloomguard;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.State.Doubt;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.internal.Learner;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Holds a guard's key format, which a source may be unable to name until its database is up. */
final class Hasher {

    private static final int MAX_EARLY_KEYS = 100_000;

    private final Settings settings;
    private final KnownKeys known;
    private final List<Object> early = new ArrayList<>();
    private final AtomicBoolean writerHasAsked = new AtomicBoolean();
    private volatile @Nullable KeyFormat format;

    Hasher(Settings settings, KnownKeys known) {
        this.settings = settings;
        this.known = known;
        this.format =
                settings.format() == null && !namesFormat(settings.source()) ? KeyFormat.exact() : settings.format();
    }

    /** A source that keeps the default need not be asked, so its guard can share keys before the warm-up. */
    private static boolean namesFormat(KeySource source) {
        try {
            return source.getClass().getMethod("keyFormat").getDeclaringClass() != KeySource.class;
        } catch (NoSuchMethodException hidden) {
            return true;
        }
    }

    String formatId() {
        KeyFormat current = format;
        return current == null ? Learner.UNKNOWN_FORMAT : current.id();
    }

    long hash(@Nullable Object key) {
        KeyFormat current = format;
        try {
            return current == null ? CANNOT_TELL : current.hash(key);
        } catch (RuntimeException uninterpretable) {
            return CANNOT_TELL;
        }
    }

    long hashLong(long key) {
        KeyFormat current = format;
        try {
            return current == null ? CANNOT_TELL : current.hashLong(key);
        } catch (RuntimeException uninterpretable) {
            return CANNOT_TELL;
        }
    }

    /** Keeps a key that is added before the format is known, to learn it then. Says whether it did. */
    boolean holdsBack(Object key) {
        if (format != null) {
            return false;
        }
        // Without its format the key cannot be shared, and the other instances would have to rebuild. Only one writer
        // asks, because each may hold a connection while the source borrows a second.
        if (!writerHasAsked.getAndSet(true)) {
            tryToAskSource();
        }
        synchronized (this) {
            return format == null && early.size() < MAX_EARLY_KEYS && early.add(key);
        }
    }

    void tryToAskSource() {
        try {
            askSource();
        } catch (Exception notYet) {
            Guard.log(Level.DEBUG, settings, "has no key format yet", notYet);
        }
    }

    void askSource() throws Exception {
        if (settings.format() == null) {
            adopt(settings.source().keyFormat());
        }
    }

    private synchronized void adopt(KeyFormat named) {
        if (format == null) {
            format = named;
            known.add(early.stream().mapToLong(this::hash).toArray());
            early.clear();
        } else if (!formatId().equals(named.id())) {
            // Recent keys, open transactions and other instances all hold hashes of the old format.
            known.doubt(
                    Doubt.FORMAT_CHANGED,
                    "the key format changed from " + formatId() + " to " + named.id() + "; restart the application");
        }
    }
}
