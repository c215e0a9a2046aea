package dev.bloomguard.spring.internal.mybatis;

import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Scans an entity's column and confirms its keys.
 *
 * @param obstacle why the column may not hold every key. It is asked each time, since plug-ins can be added late.
 */
record ColumnSource(JdbcKeySource column, Supplier<@Nullable String> obstacle) implements ConfirmingSource {

    @Override
    public void forEach(Consumer<Object> sink) {
        refuseObstacle();
        column.forEach(sink);
    }

    @Override
    public Presence[] lookFor(List<Object> keys) {
        refuseObstacle();
        return column.lookFor(keys);
    }

    private void refuseObstacle() {
        String reason = obstacle.get();
        if (reason != null) {
            throw new MissingRowsException(reason);
        }
    }

    /** A lookup by id takes any argument, and MyBatis-Plus may bind an enum by one of its fields. So an enum passes. */
    @Override
    public KeyFormat keyFormat() {
        KeyFormat stored = column.keyFormat();
        return new KeyFormat() {
            @Override
            public long hash(@Nullable Object key) {
                return key instanceof Enum ? CANNOT_TELL : stored.hash(key);
            }

            @Override
            public long hashLong(long key) {
                return stored.hashLong(key);
            }

            @Override
            public String id() {
                return stored.id();
            }
        };
    }

    @Override
    public String scanQuery() {
        return column.scanQuery();
    }

    @Override
    public OptionalLong count() {
        return column.count();
    }

    @Override
    public boolean canLookFor(Object key) {
        return column.canLookFor(key);
    }

    @Override
    public @Nullable String whyItCannotConfirm() {
        return column.whyItCannotConfirm();
    }

    @Override
    public @Nullable String hint() {
        return column.hint();
    }
}
