package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.KeySource;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import java.sql.SQLException;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The scan of an entity's columns, with a format that also takes their values as Java code has them. */
record EntityScan(EntityKey key, JdbcKeySource columns) implements KeySource {

    @Override
    public void forEach(Consumer<Object> sink) throws SQLException {
        columns.forEach(sink);
    }

    @Override
    public OptionalLong count() {
        return columns.count();
    }

    @Override
    public KeyFormat keyFormat() throws SQLException {
        KeyFormat stored = columns.keyFormat();
        return new KeyFormat() {
            @Override
            public long hash(@Nullable Object value) {
                return stored.hash(key.stored(value));
            }

            @Override
            public long hashLong(long value) {
                return stored.hashLong(value);
            }

            @Override
            public String id() {
                return stored.id();
            }
        };
    }
}
