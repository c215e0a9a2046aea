package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.internal.Write;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.generator.Generator;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.CompositeIdentifierMapping;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.entity.UnionSubclassEntityPersister;
import org.hibernate.property.access.spi.Getter;
import org.jspecify.annotations.Nullable;

/** An attribute of an entity as a key: its columns, the SQL that scans them, and its value in a written row. */
final class EntityKey {

    private static final int MAX_FORMS = 1_000;

    /** A column, and the way to its value from the key's. */
    private record Part(KeyColumn column, List<Getter> path) {}

    private final EntityPersister entity;
    private final String attribute;
    /** The entity's own attribute that holds the key, or null if the id does. */
    private final @Nullable AttributeMapping holder;

    private final List<Getter> pathFromHolder = new ArrayList<>();
    private final List<Part> parts = new ArrayList<>();
    private final @Nullable Class<?> compositeType;
    private final String table;
    private boolean insertable = true;
    private boolean generated;

    /** @param attribute a path with dots, or the {@link #idName} */
    EntityKey(EntityPersister entity, String attribute) {
        this.entity = entity;
        this.attribute = attribute;
        List<String> names = new ArrayList<>(List.of(attribute.split("\\.", -1)));
        ModelPart id = entity.getIdentifierMapping();
        // The attributes of an id class are the entity's own, so their path does not begin with the id.
        boolean inIdClass = entity.getIdentifierPropertyName() == null && child(id, names.get(0)) != null;
        holder = inIdClass || names.get(0).equals(idName(entity))
                ? null
                : known(entity.findAttributeMapping(names.get(0)));
        ModelPart key = holder == null ? id : holder;
        for (String name : names.subList(inIdClass ? 0 : 1, names.size())) {
            AttributeMapping child = known(child(embeddable(key), name));
            pathFromHolder.add(getter(key, name));
            key = child;
        }
        compositeType = key instanceof EmbeddableValuedModelPart composite
                ? valueType(composite).getMappedJavaType().getJavaTypeClass()
                : null;
        addParts(key, List.of());
        table = table();
        Associations.refuseWritersOf(toString(), columns(), entity);
    }

    static String idName(EntityPersister entity) {
        String name = entity.getIdentifierPropertyName();
        if (name != null) {
            return name;
        }
        boolean taken = child(entity.getIdentifierMapping(), "id") != null || entity.findAttributeMapping("id") != null;
        return taken ? "idClass" : "id";
    }

    private AttributeMapping known(@Nullable AttributeMapping found) {
        if (found == null) {
            throw new IllegalArgumentException(this + " is not a persistent attribute. Use " + idName(entity)
                    + " or one of " + Arrays.toString(entity.getPropertyNames()) + ".");
        }
        return found;
    }

    private EmbeddableValuedModelPart embeddable(ModelPart part) {
        if (part instanceof EmbeddableValuedModelPart embedded
                && embedded.getEmbeddableTypeDescriptor().getAggregateMapping() == null) {
            return embedded;
        }
        throw new NotInferable(this + " is not in a column of its own: an association or a collection, say");
    }

    private static @Nullable AttributeMapping child(ModelPart parent, String name) {
        return parent instanceof EmbeddableValuedModelPart embedded
                ? embedded.getEmbeddableTypeDescriptor().findAttributeMapping(name)
                : null;
    }

    /** The value of an id with an id class is an instance of that class, while its columns belong to the entity. */
    private static EmbeddableMappingType valueType(EmbeddableValuedModelPart part) {
        return part instanceof CompositeIdentifierMapping id
                ? id.getMappedIdEmbeddableTypeDescriptor()
                : part.getEmbeddableTypeDescriptor();
    }

    private Getter getter(ModelPart parent, String name) {
        return known(valueType(embeddable(parent)).findAttributeMapping(name))
                .getPropertyAccess()
                .getGetter();
    }

    private void addParts(ModelPart part, List<Getter> path) {
        if (part instanceof BasicValuedModelPart column) {
            parts.add(new Part(KeyColumn.of(toString(), column), path));
            if (holder != null) {
                noteWhoWrites(column, holder);
            }
            return;
        }
        List<AttributeMapping> children = new ArrayList<>();
        embeddable(part).getEmbeddableTypeDescriptor().getAttributeMappings().forEach(children::add);
        children.sort(Comparator.comparing(AttributeMapping::getAttributeName));
        for (AttributeMapping child : children) {
            addParts(child, append(path, getter(part, child.getAttributeName())));
        }
    }

    private void noteWhoWrites(BasicValuedModelPart column, AttributeMapping holder) {
        Generator generator = holder.getGenerator();
        generated = generator != null && generator.generatedOnExecution();
        insertable &= column.isInsertable();
        if (!column.isInsertable() && !column.isUpdateable() && !generated) {
            throw new NotInferable(this + " is neither insertable nor updatable, so Hibernate never knows its value"
                    + " (if the database fills it in, add @Generated)");
        }
    }

    private String table() {
        if (entity instanceof UnionSubclassEntityPersister tablePerClass) {
            // With subclasses, this is the union of their tables.
            return tablePerClass.getTableName();
        }
        List<String> tables =
                columns().stream().map(KeyColumn::table).distinct().toList();
        if (tables.size() != 1) {
            throw new NotInferable(this + " is not in one table");
        }
        if (tables.get(0).stripLeading().startsWith("(")) {
            throw new NotInferable("the entity of " + this + " is a subselect, whose rows Hibernate does not write");
        }
        return tables.get(0);
    }

    private List<KeyColumn> columns() {
        return parts.stream().map(Part::column).toList();
    }

    boolean isSameAs(EntityKey other) {
        return entity.equals(other.entity) && attribute.equals(other.attribute);
    }

    boolean isComposite() {
        return compositeType != null;
    }

    boolean isText() {
        return parts.stream().allMatch(part -> part.column().javaType() == String.class);
    }

    /** Plain SQL, so that no filter, restriction or soft delete hides a row. */
    String select() {
        return columns().stream()
                .map(column -> "k." + column.name())
                .collect(Collectors.joining(", ", "select ", " from " + table + " k"));
    }

    /** Turns an argument, an attribute's value or a scanned row into the columns' values; null if it is none. */
    @Nullable
    Object stored(@Nullable Object key) {
        if (parts.size() == 1) {
            Part only = parts.get(0);
            return only.column().stored(isCompositeValue(key) ? follow(only.path(), key) : key);
        }
        List<?> values = isCompositeValue(key)
                ? valuesOf(key)
                : key instanceof Object[] row ? Arrays.asList(row) : key instanceof List<?> row ? row : List.of();
        if (values.size() != parts.size()) {
            return null;
        }
        List<@Nullable Object> stored = new ArrayList<>(parts.size());
        for (int i = 0; i < parts.size(); i++) {
            stored.add(parts.get(i).column().stored(values.get(i)));
        }
        return stored;
    }

    private boolean isCompositeValue(@Nullable Object key) {
        return compositeType != null && compositeType.isInstance(key);
    }

    private List<@Nullable Object> valuesOf(@Nullable Object key) {
        List<@Nullable Object> values = new ArrayList<>(parts.size());
        parts.forEach(part -> values.add(follow(part.path(), key)));
        return values;
    }

    private static @Nullable Object follow(List<Getter> path, @Nullable Object from) {
        Object value = from;
        for (int i = 0; i < path.size() && value != null; i++) {
            value = path.get(i).get(value);
        }
        return value;
    }

    /** Whether such a write may store a key. */
    boolean isTouchedBy(WrittenRow row) {
        // An update that leaves the key alone still writes it, which may undo another transaction's change.
        return (row.inserted() || holder != null) && (isMine(row.entity()) || sharesTable(row.entity()));
    }

    private boolean isMine(EntityPersister written) {
        return entity.isSubclassEntityName(written.getEntityName());
    }

    /** Whether an unrelated entity is mapped to the same table. */
    private boolean sharesTable(EntityPersister written) {
        return !written.getRootEntityName().equals(entity.getRootEntityName())
                && written.getMappedTableDetails().getTableName().equalsIgnoreCase(table);
    }

    /** Gives the row's key to the write, or says that it cannot be had. */
    void learn(WrittenRow row, Write write) {
        if (!isMine(row.entity()) || (generated ? row.stateless() : row.inserted() && !insertable)) {
            write.addUnknown();
            return;
        }
        Object held = holder == null ? row.id() : row.valueOf(holder.getAttributeName());
        if (LazyPropertyInitializer.UNFETCHED_PROPERTY.equals(held)) {
            return;
        }
        List<@Nullable Object> values = valuesOf(follow(pathFromHolder, held));
        if (values.contains(null) && (holder == null || row.leavesNullsToDefaults())) {
            write.addUnknown();
            return;
        }
        List<List<Object>> forms = formsOf(values).limit(MAX_FORMS + 1).toList();
        if (forms.size() > MAX_FORMS) {
            write.addUnknown();
        } else {
            forms.forEach(form -> write.add(form.size() == 1 ? form.get(0) : form));
        }
    }

    /** None if a value is null: a lookup with a null is never rejected. */
    private Stream<List<Object>> formsOf(List<@Nullable Object> values) {
        Stream<List<Object>> forms = Stream.of(List.of());
        for (int i = 0; i < values.size(); i++) {
            KeyColumn column = parts.get(i).column();
            Object value = values.get(i);
            if (value == null) {
                return Stream.empty();
            }
            forms = forms.flatMap(start -> column.formsOf(value).map(form -> append(start, form)));
        }
        return forms;
    }

    private static <T> List<T> append(List<T> start, T last) {
        return Stream.concat(start.stream(), Stream.of(last)).toList();
    }

    @Override
    public String toString() {
        return entity.getMappedClass().getSimpleName() + "." + attribute;
    }
}
