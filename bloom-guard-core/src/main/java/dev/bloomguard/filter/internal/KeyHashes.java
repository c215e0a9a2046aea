package dev.bloomguard.filter.internal;

import dev.bloomguard.key.KeyFormat;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Hashes the keys of a filter that stands alone. Unlike a guard, it refuses a key that it cannot interpret. */
public final class KeyHashes {

    private static final KeyFormat FORMAT = KeyFormat.exact();

    private KeyHashes() {}

    public static long ofLong(long key) {
        return FORMAT.hashLong(key);
    }

    public static long of(@Nullable Object key) {
        long hash = FORMAT.hash(key);
        if (hash == KeyFormat.CANNOT_TELL) {
            throw refusal("The key", key);
        }
        return hash;
    }

    public static long[] ofAll(long[] keys) {
        long[] hashes = new long[keys.length];
        for (int i = 0; i < keys.length; i++) {
            hashes[i] = ofLong(keys[i]);
        }
        return hashes;
    }

    public static long[] ofAll(Collection<?> keys) {
        // A concurrent collection may change its size while it is read.
        Object[] snapshot = keys.toArray();
        long[] hashes = new long[snapshot.length];
        for (int i = 0; i < snapshot.length; i++) {
            hashes[i] = FORMAT.hash(snapshot[i]);
            if (hashes[i] == KeyFormat.CANNOT_TELL) {
                throw refusal("The key at index " + i, snapshot[i]);
            }
        }
        return hashes;
    }

    private static IllegalArgumentException refusal(String place, @Nullable Object key) {
        String cause = key == null ? "null" : "a " + key.getClass().getTypeName() + " with no stable form";
        return new IllegalArgumentException(
                place + " is " + cause + ". Give the filter text, a whole"
                        + " number, a BigDecimal, UUID, URI, LocalDate, boolean, enum or byte[], or a record or list of these.");
    }
}
