package dev.bloomguard.key;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says which keys are the same key, by giving them the same hash. A format must merge everything that the database
 * treats as equal: merging too much costs a false positive, merging too little rejects a key that exists.
 */
public interface KeyFormat {

    /** The hash of a key that the format cannot interpret. A guard passes such a key. */
    long CANNOT_TELL = 0;

    /** Returns the hash of the key, the same in every process and release, or {@link #CANNOT_TELL}. */
    long hash(@Nullable Object key);

    /** The same as {@link #hash(Object)} of a {@code Long}, without the box. */
    default long hashLong(long key) {
        return hash(key);
    }

    /** Names this way of hashing. Instances that share a guard trust each other only when their ids are equal. */
    String id();

    /**
     * A key is its text: {@code 42}, {@code 42L} and {@code "42"} are one key, and so are a {@code UUID} and its
     * lower-case text. It interprets text, whole and decimal numbers, {@code UUID}, {@code URI}, {@code LocalDate},
     * booleans, enums (by name) and {@code byte[]}. Records, lists and object arrays of these are composite keys; one
     * with a single part is the same key as that part.
     */
    static KeyFormat exact() {
        return ExactFormat.INSTANCE;
    }

    /** For numeric columns: a key is its value, given as a number or as plain decimal text. */
    static KeyFormat number() {
        return NumberFormat.INSTANCE;
    }

    /** For UUID columns: a {@code UUID}, its 16 bytes, or its text in either case, with or without dashes. */
    static KeyFormat uuid() {
        return UuidFormat.INSTANCE;
    }

    /** For keys of several columns: a record, list or object array, with one part for each format, in this order. */
    static KeyFormat composite(List<KeyFormat> parts) {
        return new CompositeFormat(List.copyOf(parts));
    }
}
