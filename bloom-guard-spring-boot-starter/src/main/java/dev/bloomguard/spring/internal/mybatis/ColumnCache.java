package dev.bloomguard.spring.internal.mybatis;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.spring.internal.catalog.Catalog;
import dev.bloomguard.spring.internal.catalog.Table;
import dev.bloomguard.spring.internal.catalog.TableColumn;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The columns of the tables that guards watch. They are read on the writer's own connection, because a second one might
 * never come from a busy pool.
 */
final class ColumnCache {

    private static final Log LOG = LogFactory.getLog(ColumnCache.class);

    private record Key(Server server, TableName name) {}

    /** Entries expire, because a migration may change a table while the application runs. */
    private final Cache<Key, Map<String, TableColumn>> tables = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    /** The columns by their plain names; none if the table cannot be told from the others. */
    Map<String, TableColumn> columnsOf(TableName name, Connection connection, Server server) {
        Key table = new Key(server, name);
        Map<String, TableColumn> columns = tables.getIfPresent(table);
        if (columns == null) {
            try {
                List<Map<String, TableColumn>> found = new Catalog(connection)
                        .find(name).stream().map(Table::columns).distinct().toList();
                columns = found.size() == 1 ? found.get(0) : Map.of();
            } catch (SQLException | RuntimeException failure) {
                LOG.debug("Cannot read the columns of " + name.name() + ": " + failure.getClass());
                columns = Map.of();
            }
            tables.put(table, columns);
        }
        return columns;
    }
}
