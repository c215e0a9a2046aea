package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.internal.source.UnknownComparisonException;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Scans and confirms an entity's columns, with a format that also takes their values as Java code has them.
 *
 * @param catalog null if the guard does not depend on hearing of writes
 */
record EntitySource(
        EntityKey key, JdbcKeySource columns, @Nullable CatalogCheck catalog) implements ConfirmingSource {

    @Override
    public void forEach(Consumer<Object> sink) {
        columns.forEach(sink);
    }

    @Override
    public String scanQuery() {
        return key.select();
    }

    @Override
    public OptionalLong count() {
        return columns.count();
    }

    @Override
    public KeyFormat keyFormat() {
        KeyFormat stored = columns.keyFormat();
        Optional<String> unseenWriter =
                catalog == null ? Optional.empty() : columns.withConnection(catalog::findUnseenWriter);
        if (unseenWriter.isPresent()) {
            // The guard answers this as it should here: it never trusts its filter, and confirms keys instead.
            throw new UnknownComparisonException(unseenWriter.get());
        }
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

    @Override
    public Presence[] lookFor(List<Object> keys) {
        return columns.lookFor(keys);
    }

    @Override
    public boolean canLookFor(Object argument) {
        return columns.canLookFor(argument);
    }

    @Override
    public @Nullable String whyItCannotConfirm() {
        return columns.whyItCannotConfirm();
    }

    @Override
    public @Nullable String hint() {
        return columns.hint();
    }
}
