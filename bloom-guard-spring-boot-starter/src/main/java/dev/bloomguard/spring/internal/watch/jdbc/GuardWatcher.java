package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.KeySource;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.dialect.Dialect;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.registry.KeyLearning;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.spring.internal.watch.catalog.TableColumn;
import dev.bloomguard.spring.internal.watch.catalog.TableFacts;
import dev.bloomguard.spring.internal.watch.catalog.TrustCheck;
import dev.bloomguard.spring.internal.watch.commit.Announcements;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import dev.bloomguard.spring.internal.watch.sql.PlainQuery;
import dev.bloomguard.spring.internal.watch.sql.SqlWrites;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Knows the guards that learn from writes, and works out what a text of SQL means for them. Every connection is taken to
 * write every guard's table, since two data sources may lead to one database, and a key too many costs nothing.
 */
public final class GuardWatcher implements KeyLearning {

    /** Statements with literals or lists of any length are all different, so only this much text is remembered. */
    private static final int CHARACTERS_REMEMBERED = 1_000_000;

    private record Database(String url, Dialect dialect) {}

    /**
     * @param version of the guards and their tables when the plans were made
     * @param wanted the columns that the driver should return, because the database may decide them
     */
    record Reading(
            SqlWrites writes,
            boolean mysql,
            boolean writesEntities,
            int version,
            List<KeyPlan> plans,
            List<String> wanted) {}

    /** Every write looks here, and keeping an order of use would cost more than starting afresh when it is full. */
    private final Map<String, Reading> readings = new ConcurrentHashMap<>();

    private final AtomicInteger characters = new AtomicInteger();
    private final Supplier<GuardRegistry> registry;
    private final List<WatchedGuard> guards = new CopyOnWriteArrayList<>();
    private volatile Predicate<WatchedGuard> unflushed = guard -> false;
    private volatile @Nullable String missingHook;
    private volatile @Nullable Database lastUsed;
    private volatile boolean allBuilt;

    public GuardWatcher(Supplier<GuardRegistry> registry) {
        this.registry = registry;
    }

    @Override
    public RegisteredGuard watch(
            String guardName,
            KeySource source,
            @Nullable MappedKeys mapped,
            @Nullable String query,
            Function<KeySource, RegisteredGuard> build) {
        PlainQuery plain = query == null ? null : PlainQuery.of(query);
        TableFacts facts = new TableFacts();
        KeySource checked = source;
        if (source instanceof JdbcKeySource table) {
            checked = table.checkedBy(rows -> {
                String distrust = TrustCheck.whyNotTrusted(guardName, rows, facts);
                String hook = missingHook;
                return hook != null ? TrustCheck.explain(guardName, hook) : distrust;
            });
        } else if (query != null && plain == null) {
            throw new IllegalStateException(
                    "Guard '" + guardName
                            + "' has a key-source, and cannot learn its entity's keys, which are not plain columns of"
                            + " one table. Name a guard, as in @BloomGuarded(\"users\"), and put @BloomAdd on the methods that write its keys.");
        }
        RegisteredGuard built = build.apply(checked);
        if (plain == null) {
            // Either it always confirms, or only the application knows its keys.
            return built;
        }
        var guard = new WatchedGuard(
                guardName, built.parts().writes(), plain, source instanceof JdbcKeySource ? facts : null, mapped);
        teach(guard);
        return built.passingWhile(() -> unflushed.test(guard));
    }

    void teach(WatchedGuard guard) {
        guards.add(guard);
        if (missingHook != null && guard.facts() == null) {
            guard.writes().begin().addUnknown();
        }
    }

    @Override
    public void add(RegisteredGuard guard, @Nullable Object key) {
        try (WriteScope scope = WriteScope.join(Collections.singletonList(guard.database()))) {
            scope.writes().add(guard.parts().writes(), key);
            scope.beforeWrite();
        }
    }

    @Override
    public boolean hasLostAKey() {
        return WriteScope.hasLostAKey();
    }

    /** Makes a guard's calls pass while a framework may hold, on their thread, keys that it has not yet sent to JDBC. */
    public synchronized void passWhile(Predicate<WatchedGuard> mayHoldUnflushedKeys) {
        unflushed = unflushed.or(mayHoldUnflushedKeys);
    }

    /**
     * Puts the guards in doubt for good, because some writes will never be seen. A guard with a table learns the cause before
     * its next scan. One with a key-source has no such check, so its write stays open.
     */
    public void missHook(String cause) {
        missingHook = cause;
        for (WatchedGuard guard : guards) {
            Write write = guard.writes().begin();
            write.addUnknown();
            if (guard.facts() != null) {
                write.close();
            }
        }
    }

    /** Puts every guard in doubt, until the result has been closed and a scan has followed. Throws if writes are refused. */
    public WriteScope doubtAll() {
        WriteScope scope = WriteScope.alone();
        try {
            guards().stream()
                    .filter(it -> !Announcements.cover(it.writes()))
                    .forEach(it -> scope.writes().to(it.writes()).addUnknown());
            scope.beforeWrite();
            return scope;
        } catch (RuntimeException refused) {
            scope.close();
            throw refused;
        }
    }

    private List<WatchedGuard> guards() {
        if (!allBuilt) {
            allBuilt = registry.get().buildThoseThatLearn();
        }
        return guards;
    }

    /** @param writesEntities whether it comes from Hibernate, whose every update makes a guard forget the row's remembered miss */
    Reading read(String sql, boolean mysql, boolean writesEntities) {
        Reading known = readings.get(sql);
        known = known != null && known.mysql() == mysql && known.writesEntities() == writesEntities ? known : null;
        SqlWrites writes = known != null ? known.writes() : SqlWrites.of(sql, mysql);
        boolean mayAdd = !writes.writes().isEmpty() || writes.callsProcedure();
        List<WatchedGuard> targets = mayAdd ? guards() : List.of();
        Set<String> remembering = mayAdd && writesEntities ? registry.get().rememberingMisses() : Set.of();
        int version = remembering.size();
        for (WatchedGuard guard : targets) {
            version += guard.version();
        }
        if (known == null || known.version() != version) {
            List<KeyPlan> plans = targets.stream()
                    .flatMap(it -> KeyPlan.allOf(it, writes, remembering.contains(it.name())))
                    .toList();
            List<String> wanted = plans.stream()
                    .filter(KeyPlan::mayNeedTheDriver)
                    .flatMap(it -> it.columns().stream())
                    .map(TableColumn::name)
                    .distinct()
                    .toList();
            known = new Reading(writes, mysql, writesEntities, version, plans, wanted);
            if (characters.addAndGet(sql.length()) > CHARACTERS_REMEMBERED) {
                characters.set(0);
                readings.clear();
            } else {
                readings.put(sql, known);
            }
        }
        return known;
    }

    /** Each transaction has a connection of its own, and most are to the same database as the one before. */
    Dialect dialectOf(Connection connection) throws SQLException {
        DatabaseMetaData server = connection.getMetaData();
        Database known = lastUsed;
        if (known == null || !known.url().equals(server.getURL())) {
            known = new Database(Objects.requireNonNullElse(server.getURL(), ""), Dialect.of(server));
            lastUsed = known;
        }
        return known.dialect();
    }
}
