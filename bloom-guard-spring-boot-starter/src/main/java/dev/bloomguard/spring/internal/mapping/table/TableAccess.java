package dev.bloomguard.spring.internal.mapping.table;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.SqlKeys;
import dev.bloomguard.spring.internal.mapping.table.TableNames.Spelling;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.InvalidQueryException;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;

/** Finds the guard of {@code @BloomGuarded(table = "link", column = "code")}, and fails the start-up if a name is wrong. */
public final class TableAccess implements DataAccess, ApplicationListener<ApplicationReadyEvent>, Ordered {
    private static final long CATALOG_WAIT_SECONDS = 10;

    private final ApplicationContext context;
    private final Map<List<Object>, Columns> guards = new ConcurrentHashMap<>();

    public TableAccess(ApplicationContext context) {
        this.context = context;
    }

    /** A named table counts even on a repository or a mapper, and the names are checked before any scan. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public @Nullable InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        BloomGuarded annotation = method.annotation();
        if (annotation.table().isBlank()) {
            return null;
        }
        TableNames names = TableNames.of(annotation.table(), annotation.column());
        String name = InferredGuard.nameOf(annotation, annotation.table() + "." + String.join(".", names.columns()));
        Columns keys = guards.computeIfAbsent(
                List.of(name, names), first -> new Columns(name, names, method.place(), context));
        keys.prepareFor(method);
        return new InferredGuard(name, InferredGuard.AS_ANNOTATED, keys);
    }

    /** Only now has every migration and runner had its turn to create a table. */
    @Override
    public void onApplicationEvent(ApplicationReadyEvent event) {
        if (context.equals(event.getApplicationContext())) {
            guards.values().forEach(keys -> keys.check.run());
        }
    }

    private static final class Columns extends SqlKeys {
        private final TableNames names;
        private final String place;
        private volatile Runnable check = () -> {};

        Columns(String guardName, TableNames names, String place, ListableBeanFactory beans) {
            super(guardName, names.asWritten(), beans);
            this.names = names;
            this.place = place;
        }

        @Override
        public boolean takesDefaultDataSource() {
            return true;
        }

        @Override
        protected JdbcKeySource open(DataSource database, FormatChoice format) {
            var written = new JdbcKeySource(guardName, database, query(), format);
            Spelling spelling = ask(() -> written.withConnection(names::spellFor));
            if (spelling == null) {
                return written;
            }
            var spelled = new JdbcKeySource(guardName, database, spelling.query(), format);
            if (spelling.problem() != null) {
                check = () -> refuseWrongNames(spelled);
            }
            return spelled;
        }

        /** The query decides whether a name is wrong, and the catalog only explains. */
        private void refuseWrongNames(JdbcKeySource source) {
            String problem = ask(() -> {
                try {
                    var unused = source.keyFormat();
                    return null;
                } catch (InvalidQueryException invalid) {
                    String lacking = source.withConnection(names::spellFor).problem();
                    return lacking != null ? lacking : invalid.getMessage();
                }
            });
            if (problem != null) {
                throw new IllegalStateException(place + ": " + problem + " Correct the name, or set bloom-guard.guards."
                        + guardName + ".data-source if the table is in another database.");
            }
        }

        /** Returns null if the database is down or hangs, which must not stop the start-up. */
        private <T> @Nullable T ask(Supplier<@Nullable T> question) {
            try {
                return CompletableFuture.supplyAsync(
                                question,
                                task -> GuardRuntime.threads("bloom-guard-catalog")
                                        .newThread(task)
                                        .start())
                        .orTimeout(CATALOG_WAIT_SECONDS, TimeUnit.SECONDS)
                        .join();
            } catch (CompletionException failure) {
                if (failure.getCause() instanceof IllegalArgumentException ambiguous) {
                    throw new IllegalStateException(place + ": " + ambiguous.getMessage());
                }
                return null;
            }
        }
    }
}
