package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.spring.internal.access.Frameworks;
import dev.bloomguard.spring.internal.access.WatchedKeys;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import java.util.List;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A guard, with what its warm-up and its annotated methods need to know of its settings.
 *
 * @param sourceCheck throws if the SQL is wrong, without a scan
 * @param hasUsersSql whether the settings hold a query, so that wrong SQL is a mistake in them
 * @param database where the application writes its rows, unless only its source knows
 * @param watched what each framework that learns its keys knows about them
 */
public record RegisteredGuard(
        BloomGuard guard,
        Callable<?> sourceCheck,
        boolean hasUsersSql,
        @Nullable DataSource database,
        GuardProperties.WarmUp warmUp,
        List<WatchedKeys> watched,
        Frameworks frameworks) {

    public GuardParts parts() {
        return (GuardParts) guard;
    }

    boolean blocksReadiness() {
        return warmUp == GuardProperties.WarmUp.BLOCKING;
    }

    /** Whether the current thread may hold rows that no guard knows yet. Its call must then pass. */
    public boolean mayHoldUnflushedKeys() {
        for (int i = 0; i < watched.size(); i++) {
            if (watched.get(i).mayHoldUnflushedKeys()) {
                return true;
            }
        }
        return false;
    }
}
