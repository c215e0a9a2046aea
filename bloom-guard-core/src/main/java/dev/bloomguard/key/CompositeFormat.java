package dev.bloomguard.key;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** See {@link KeyFormat#composite}. */
record CompositeFormat(List<KeyFormat> formats) implements KeyFormat {

    @Override
    public long hash(@Nullable Object key) {
        List<? extends @Nullable Object> parts = Parts.of(key);
        if (parts.size() != formats.size()) {
            return CANNOT_TELL;
        }
        long hash = parts.size();
        for (int i = 0; i < parts.size(); i++) {
            long partHash = formats.get(i).hash(parts.get(i));
            if (partHash == CANNOT_TELL) {
                return CANNOT_TELL;
            }
            hash = Hashes.withPart(hash, partHash);
        }
        return hash;
    }

    @Override
    public String id() {
        return formats.stream().map(KeyFormat::id).collect(Collectors.joining(",", "(", ")"));
    }
}
