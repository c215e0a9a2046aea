package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one framework can learn of one guard's keys, for the {@link CatalogCheck} to compare with the database. */
public interface LearnedKeys {

    /** Ends the sentence "The guard cannot learn", as in "every Product.sku from Hibernate". */
    String describe();

    /** The tables of the entity whose attribute the key is; none for a guard that has only a query. */
    default List<TableName> mappedTables() {
        return List.of();
    }

    /** Whether the framework takes a write to the table with this plain name for a write of keys. */
    boolean areIn(String table);

    /** Whether a change of the column with this plain name may bring a key. */
    boolean dependOn(String column);

    /** Why the framework would miss a value that the database numbers or computes in such a column, or null. */
    @Nullable
    String whyMissed(TableColumn column);

    /** Whether the framework reads such a column's value back after an insert, or after an update. */
    default boolean isReadBack(String column, boolean afterUpdate) {
        return false;
    }

    /** Whether the framework may store this enum by codes, even though every row holds one of its names. */
    default boolean mayHideCodesOf(Class<?> enumType) {
        return false;
    }

    /** Where the check leaves what the framework's hook needs to know. */
    Findings findings();
}
