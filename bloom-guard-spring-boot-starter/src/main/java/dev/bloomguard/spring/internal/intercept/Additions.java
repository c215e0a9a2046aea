package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.spring.internal.expression.KeyExpression;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.tx.PendingWrites;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The {@code @BloomAdd} annotations of one method. */
final class Additions {

    private final List<Addition> ofArguments;
    private final List<Addition> ofResult;
    private final List<@Nullable DataSource> databases;

    Additions(List<Addition> all) {
        databases = all.stream().map(it -> it.registered().database()).toList();
        ofArguments = all.stream().filter(it -> !it.key().usesResult()).toList();
        ofResult = all.stream().filter(it -> it.key().usesResult()).toList();
    }

    record Addition(RegisteredGuard registered, KeyExpression key) {

        GuardAccess guard() {
            return registered.access();
        }
    }

    List<@Nullable DataSource> databases() {
        return databases;
    }

    /** Begins the writes, and adds the keys that the arguments hold already. */
    Call begin(WriteScope scope, @Nullable Object[] arguments) {
        return new Call(scope, arguments);
    }

    private static @Nullable Object unwrap(@Nullable Object value) {
        if (value instanceof OptionalLong number) {
            return number.isPresent() ? number.getAsLong() : null;
        }
        if (value instanceof OptionalInt number) {
            return number.isPresent() ? number.getAsInt() : null;
        }
        return value instanceof Optional<?> optional ? optional.orElse(null) : value;
    }

    /** One run of the method. */
    final class Call implements AutoCloseable {

        private final WriteScope scope;
        private final PendingWrites writes;
        private final @Nullable Object[] arguments;
        private final @Nullable Object[] added = new Object[ofArguments.size()];

        private Call(WriteScope scope, @Nullable Object[] arguments) {
            this.scope = scope;
            this.writes = scope.writes();
            this.arguments = arguments;
            // While a write has no key yet, the audit does not take its row for one written around the guard.
            ofResult.forEach(addition -> writes.to(addition.guard()));
            addArguments();
        }

        /** Throws if writes are refused. */
        void beforeWrite() {
            scope.beforeWrite();
        }

        void addResult(@Nullable Object result) {
            Object value = unwrap(result);
            if (value != null) {
                ofResult.forEach(addition -> writes.add(addition.guard(), read(addition, value)));
            }
            addArguments();
            scope.afterWrite();
        }

        /** The write may go on, but its result will never be seen. */
        void loseResult() {
            ofResult.forEach(addition -> writes.to(addition.guard()).addUnknown());
        }

        /** Runs again after the method, which may have set a generated key on an argument. */
        private void addArguments() {
            for (int i = 0; i < added.length; i++) {
                Addition addition = ofArguments.get(i);
                Object key = read(addition, null);
                writes.add(addition.guard(), Objects.equals(key, added[i]) ? null : key);
                added[i] = key;
            }
        }

        private @Nullable Object read(Addition addition, @Nullable Object result) {
            try {
                Object key = unwrap(addition.key().read(arguments, result));
                return key != null && ManyKeys.isType(key.getClass()) ? ManyKeys.listOf(key) : key;
            } catch (Throwable failure) {
                addition.key().warn(failure, "the guard passes every key until it has been rebuilt");
                writes.to(addition.guard()).addUnknown();
                return null;
            }
        }

        /** A method that fails half-way may have written some rows. */
        @Override
        public void close() {
            addArguments();
            scope.close();
        }
    }
}
