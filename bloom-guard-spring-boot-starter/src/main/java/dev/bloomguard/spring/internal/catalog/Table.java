package dev.bloomguard.spring.internal.catalog;

import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table or a view, as the catalog spells it.
 *
 * @param columns by their plain names
 */
public record Table(@Nullable String catalog, @Nullable String schema, String name, Map<String, TableColumn> columns) {

    String plainName() {
        return name.toLowerCase(Locale.ROOT);
    }

    /** MySQL's drivers give a table's database as its catalog or as its schema, depending on their settings. */
    String database() {
        return String.valueOf(schema != null ? schema : catalog);
    }
}
