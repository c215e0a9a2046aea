package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.KeySource;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.access.MappedKeys;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Where one guard's keys come from.
 *
 * @param mapped the entity's attribute, if the guard has one, even when its keys are read in another way
 * @param query the SQL that selects the keys, unless only a {@code KeySource} bean knows them
 * @param scanned where the keys are read; null for a {@code KeySource} bean, which may read anything
 * @param written where the application writes the rows, which differs if {@code data-source} names a pool for scans
 * @param catchUp makes a new catch-up each time
 */
record GuardSource(
        KeySource keys,
        @Nullable MappedKeys mapped,
        @Nullable String query,
        @Nullable DataSource scanned,
        @Nullable DataSource written,
        @Nullable Supplier<KeySource> catchUp) {

    /** Throws if any of the SQL is wrong, without a scan. */
    KeyFormat check() throws Exception {
        if (catchUp != null) {
            // A catch-up's first run reads no keys. This one is a spare, so the guard's own keeps its place.
            catchUp.get().forEach(key -> {});
        }
        return keys.keyFormat();
    }
}
