package dev.bloomguard.key;

import java.net.URI;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** See {@link KeyFormat#exact()}. */
final class ExactFormat implements KeyFormat {

    static final ExactFormat INSTANCE = new ExactFormat();

    private static final int MAX_NESTING = 8;
    private static final long NULL_PART = -1;

    private ExactFormat() {}

    @Override
    public long hash(@Nullable Object key) {
        if (key instanceof Long number) {
            return Hashes.ofLong(number);
        }
        if (key instanceof String text) {
            return Hashes.ofText(text);
        }
        return hash(key, 0);
    }

    @Override
    public long hashLong(long key) {
        return Hashes.ofLong(key);
    }

    @Override
    public String id() {
        return "exact";
    }

    private static long hash(@Nullable Object key, int nesting) {
        if (key instanceof UUID uuid) {
            return Hashes.ofUuid(uuid.getMostSignificantBits(), uuid.getLeastSignificantBits());
        }
        if (key instanceof Number) {
            return NumberFormat.INSTANCE.hash(key);
        }
        if (key instanceof CharSequence
                || key instanceof Character
                || key instanceof Boolean
                || key instanceof URI
                || key instanceof LocalDate) {
            return Hashes.ofText(key.toString());
        }
        if (key instanceof Enum<?> constant) {
            return Hashes.ofText(constant.name());
        }
        if (key instanceof byte[] bytes) {
            return Hashes.ofBytes(bytes);
        }
        return nesting < MAX_NESTING ? hashParts(Parts.of(key), nesting + 1) : CANNOT_TELL;
    }

    private static long hashParts(List<? extends @Nullable Object> parts, int nesting) {
        if (parts.size() <= 1) {
            return parts.isEmpty() ? CANNOT_TELL : hash(parts.get(0), nesting);
        }
        long hash = parts.size();
        for (Object part : parts) {
            long partHash = part == null ? NULL_PART : hash(part, nesting);
            if (partHash == CANNOT_TELL) {
                return CANNOT_TELL;
            }
            hash = Hashes.withPart(hash, partHash);
        }
        return hash;
    }
}
