package dev.bloomguard.spring.internal.jpa;

import java.util.ArrayList;
import java.util.List;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.jspecify.annotations.Nullable;

/** Finds a collection through which Hibernate also writes a key's columns. It reports no value for such a write. */
final class Associations {

    private Associations() {}

    /** The name of the first such collection, or null. */
    static @Nullable String writerOf(List<SelectableMapping> key, SessionFactoryImplementor factory) {
        List<String> writers = new ArrayList<>();
        factory.getMappingMetamodel().forEachCollectionDescriptor(collection -> {
            PluralAttributeMapping attribute = collection.getAttributeMapping();
            attribute.getKeyDescriptor().getKeyPart().forEachSelectable((index, join) -> {
                if (!collection.isInverse()
                        && key.stream().anyMatch(column -> writes(join, collection.isOneToMany(), column))) {
                    writers.add(attribute.getAttributeName());
                }
            });
        });
        return writers.isEmpty() ? null : writers.get(0);
    }

    /** A one-to-many writes its join column into the elements' rows. Any other collection writes whole rows. */
    private static boolean writes(SelectableMapping join, boolean oneToMany, SelectableMapping column) {
        return same(join.getContainingTableExpression(), column.getContainingTableExpression())
                && (!oneToMany
                        || (same(join.getSelectionExpression(), column.getSelectionExpression())
                                && (join.isInsertable() || join.isUpdateable())));
    }

    private static boolean same(String name, String other) {
        return name.replaceAll("[\"`]", "").equalsIgnoreCase(other.replaceAll("[\"`]", ""));
    }
}
