package dev.bloomguard.spring.internal.jpa;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.jspecify.annotations.Nullable;

/** Shows listeners each statement that a factory prepares, after the application's own inspector has had its turn. */
@SuppressWarnings("serial") // Hibernate serializes a factory by its name, and never with its inspector.
final class StatementTap implements StatementInspector {

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{h-\\w+}");

    private final @Nullable StatementInspector own;
    private final List<String> customSql;
    private final List<Consumer<String>> listeners = new CopyOnWriteArrayList<>();

    StatementTap(@Nullable StatementInspector own, List<String> customSql) {
        this.own = own;
        this.customSql = customSql;
    }

    void add(Consumer<String> listener) {
        listeners.add(listener);
    }

    /** Listeners get the text as Hibernate made it, since only that can be compared with the mapping's. */
    @Override
    public String inspect(String sql) {
        String changed = own == null ? null : own.inspect(sql);
        show(sql);
        return changed == null ? sql : changed;
    }

    void show(String sql) {
        for (Consumer<String> listener : listeners) {
            listener.accept(sql);
        }
    }

    /** Whether the mapping gave Hibernate this statement in place of one that it would generate. */
    boolean isCustom(String sql) {
        return customSql.stream()
                .anyMatch(custom -> PLACEHOLDER.splitAsStream(custom.strip()).allMatch(sql::contains));
    }
}
