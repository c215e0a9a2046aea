package dev.bloomguard.spring.internal;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardAccess;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A guard, with what its warm-up and its annotated methods need to know of its settings.
 *
 * @param sourceCheck throws if the SQL is wrong, without a scan
 * @param database where its rows are, unless only its source knows
 */
public record RegisteredGuard(
        BloomGuard guard,
        Callable<?> sourceCheck,
        @Nullable DataSource database,
        boolean blocksReadiness,
        @Nullable EntitySource entity) {

    public GuardAccess access() {
        return (GuardAccess) guard;
    }
}
