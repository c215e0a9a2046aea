package dev.bloomguard.spring.internal.jpa;

import java.util.List;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;

/** Refuses a key that Hibernate also writes through an association, for it reports no value of the key then. */
final class Associations {

    private final String key;
    private final List<KeyColumn> columns;

    private Associations(String key, List<KeyColumn> columns) {
        this.key = key;
        this.columns = columns;
    }

    static void refuseWritersOf(String key, List<KeyColumn> columns, EntityPersister entity) {
        Associations associations = new Associations(key, columns);
        entity.getFactory().getMappingMetamodel().forEachCollectionDescriptor(collection -> {
            if (!collection.isInverse()) {
                associations.checkCollection(collection.getAttributeMapping(), collection.isOneToMany());
            }
        });
    }

    /** A one-to-many writes its join columns into the elements' rows; any other collection writes whole rows. */
    private void checkCollection(PluralAttributeMapping collection, boolean oneToMany) {
        collection.getKeyDescriptor().getKeyPart().forEachSelectable((index, join) -> {
            boolean writesKey = oneToMany
                    ? isKey(join) && (join.isInsertable() || join.isUpdateable())
                    : columns.stream().anyMatch(column -> isInTableOf(column, join));
            if (writesKey) {
                throw new NotInferable(key + " is also written through the association '"
                        + collection.getAttributeName() + "', of which Hibernate reports no key");
            }
        });
    }

    private boolean isKey(SelectableMapping other) {
        return columns.stream()
                .anyMatch(column -> isInTableOf(column, other) && same(column.name(), other.getSelectionExpression()));
    }

    private static boolean isInTableOf(KeyColumn column, SelectableMapping other) {
        return same(column.table(), other.getContainingTableExpression());
    }

    private static boolean same(String name, String other) {
        return name.replaceAll("[\"`]", "").equalsIgnoreCase(other.replaceAll("[\"`]", ""));
    }
}
