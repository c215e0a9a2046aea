package dev.bloomguard.key;

import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** See {@link KeyFormat#uuid()}. */
final class UuidFormat implements KeyFormat {

    static final UuidFormat INSTANCE = new UuidFormat();

    private UuidFormat() {}

    @Override
    public long hash(@Nullable Object key) {
        if (key instanceof UUID uuid) {
            return Hashes.ofUuid(uuid.getMostSignificantBits(), uuid.getLeastSignificantBits());
        }
        if (key instanceof String text) {
            return UuidText.hashAnyCase(text);
        }
        if (key instanceof byte[] bytes && bytes.length == 16) {
            ByteBuffer halves = ByteBuffer.wrap(bytes);
            return Hashes.ofUuid(halves.getLong(0), halves.getLong(8));
        }
        return CANNOT_TELL;
    }

    @Override
    public String id() {
        return "uuid";
    }
}
