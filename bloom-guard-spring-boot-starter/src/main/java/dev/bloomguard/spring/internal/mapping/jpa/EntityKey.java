package dev.bloomguard.spring.internal.mapping.jpa;

import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.CompositeIdentifierMapping;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.persister.entity.UnionSubclassEntityPersister;
import org.hibernate.property.access.spi.Getter;
import org.jspecify.annotations.Nullable;

/** The attribute of an entity that holds one guard's keys: its columns, the SQL that selects them, and an argument's values in them. */
final class EntityKey implements MappedKeys {

    /** What stands for the table's alias in a formula, on Hibernate 6 and on 7. */
    private static final Pattern ALIAS_PLACEHOLDER = Pattern.compile("\\$PlaceHolder\\$|\\{@}");

    /** A column, and the getters that lead from the key's value to the column's. */
    private record Part(KeyColumn column, List<Getter> path) {}

    private final EntityPersister entity;
    private final String attribute;

    private final boolean isId;
    private final List<Part> parts = new ArrayList<>();
    private final @Nullable Class<?> compositeType;
    private final String table;
    private final String guardName;
    private final PersistenceUnit unit;
    private boolean ignoresCase;
    private boolean isSource;
    private boolean built;

    /** @param attribute a path with dots, or the {@link #idName} */
    EntityKey(String guardName, PersistenceUnit unit, EntityPersister entity, String attribute) {
        this.guardName = guardName;
        this.unit = unit;
        this.entity = entity;
        this.attribute = attribute;
        List<String> names = List.of(attribute.split("\\.", -1));
        ModelPart id = entity.getIdentifierMapping();
        // The attributes of an id class are the entity's own, so their path does not begin with the id.
        boolean inIdClass = entity.getIdentifierPropertyName() == null && attributeOf(id, names.get(0)) != null;
        isId = inIdClass || names.get(0).equals(idName(entity));
        ModelPart key = isId ? id : known(entity.findAttributeMapping(names.get(0)));
        for (String name : names.subList(inIdClass ? 0 : 1, names.size())) {
            key = known(embeddable(key).findAttributeMapping(name));
        }
        addParts(key, List.of());
        compositeType = key instanceof BasicValuedModelPart
                ? null
                : valueType(key).getMappedJavaType().getJavaTypeClass();
        table = findTable();
    }

    /** The id's attribute. An id class has none, so it gets a name that no attribute has. */
    static String idName(EntityPersister entity) {
        String name = entity.getIdentifierPropertyName();
        if (name != null) {
            return name;
        }
        boolean taken =
                attributeOf(entity.getIdentifierMapping(), "id") != null || entity.findAttributeMapping("id") != null;
        return taken ? "idClass" : "id";
    }

    private AttributeMapping known(@Nullable AttributeMapping found) {
        if (found == null) {
            throw new IllegalArgumentException(this + " is not a persistent attribute. Use " + idName(entity)
                    + " or one of " + Arrays.toString(entity.getPropertyNames()) + ".");
        }
        return found;
    }

    /** Refuses all but an embeddable with a column for each attribute, so also one in a JSON or struct column. */
    private EmbeddableMappingType embeddable(ModelPart part) {
        if (part instanceof EmbeddableValuedModelPart embedded
                && embedded.getEmbeddableTypeDescriptor().getAggregateMapping() == null) {
            return embedded.getEmbeddableTypeDescriptor();
        }
        throw NotInferableException.forMapping(
                this + " is not in a column of its own: an association or a collection, say");
    }

    private void addParts(ModelPart part, List<Getter> path) {
        if (part instanceof BasicValuedModelPart column) {
            parts.add(new Part(usable(column), path));
            return;
        }
        List<AttributeMapping> children = new ArrayList<>();
        embeddable(part).getAttributeMappings().forEach(children::add);
        children.sort(Comparator.comparing(AttributeMapping::getAttributeName));
        for (AttributeMapping child : children) {
            Getter getter = valueType(part)
                    .findAttributeMapping(child.getAttributeName())
                    .getPropertyAccess()
                    .getGetter();
            addParts(child, Stream.concat(path.stream(), Stream.of(getter)).toList());
        }
    }

    private KeyColumn usable(SelectableMapping selectable) {
        KeyColumn column = new KeyColumn(selectable);
        String obstacle = column.hidesStoredValues() ? "has a converter" : KeyColumn.whyUnusable(selectable);
        if (obstacle != null) {
            throw NotInferableException.forMapping(this + " " + obstacle);
        }
        return column;
    }

    private String findTable() {
        if (entity instanceof UnionSubclassEntityPersister tablePerClass) {
            // With subclasses, this is the union of their tables.
            return tablePerClass.getTableName();
        }
        List<String> tables = columns().stream()
                .map(SelectableMapping::getContainingTableExpression)
                .distinct()
                .toList();
        if (tables.size() != 1) {
            throw NotInferableException.forMapping(this + " is not in one table");
        }
        return tables.get(0);
    }

    private List<SelectableMapping> columns() {
        return parts.stream().map(part -> part.column().selectable()).toList();
    }

    boolean isSameAs(EntityKey other) {
        return entity.equals(other.entity) && attribute.equals(other.attribute);
    }

    @Override
    public boolean isId() {
        return isId;
    }

    private boolean isText() {
        return parts.stream().allMatch(part -> part.column().isText());
    }

    /** Plain SQL, so that no filter, restriction or soft delete hides a row. */
    @Override
    public String query() {
        StringJoiner select = new StringJoiner(", ", "select ", " from " + table + " k");
        List<SelectableMapping> columns = columns();
        for (int i = 0; i < columns.size(); i++) {
            String expression = columns.get(i).getSelectionExpression();
            select.add(
                    columns.get(i).isFormula()
                            ? "(" + ALIAS_PLACEHOLDER.matcher(expression).replaceAll("k") + ") as formula_" + i
                            : "k." + expression);
        }
        return select.toString();
    }

    /** Turns an argument or a scanned row into the value of the column, or the list of their values; null if it is neither. */
    private @Nullable Object stored(@Nullable Object key) {
        return convert(key, KeyColumn::stored);
    }

    /** The same for a confirmation, which needs exactly what Hibernate would bind; null if that is not certain. */
    private @Nullable Object bound(Object key) {
        return convert(key, KeyColumn::bound);
    }

    private @Nullable Object convert(
            @Nullable Object key, BiFunction<KeyColumn, @Nullable Object, @Nullable Object> conversion) {
        boolean composite = compositeType != null && compositeType.isInstance(key);
        if (parts.size() == 1) {
            Part only = parts.get(0);
            return conversion.apply(only.column(), composite ? follow(only.path(), key) : key);
        }
        List<?> row =
                key instanceof Object[] array ? Arrays.asList(array) : key instanceof List<?> list ? list : List.of();
        if (!composite && row.size() != parts.size()) {
            return null;
        }
        List<Object> values = new ArrayList<>(parts.size());
        for (int i = 0; i < parts.size(); i++) {
            Part part = parts.get(i);
            Object value = conversion.apply(part.column(), composite ? follow(part.path(), key) : row.get(i));
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        return values;
    }

    private static @Nullable Object follow(List<Getter> path, @Nullable Object from) {
        Object value = from;
        for (int i = 0; i < path.size() && value != null; i++) {
            value = path.get(i).get(value);
        }
        return value;
    }

    private static @Nullable AttributeMapping attributeOf(ModelPart parent, String name) {
        return parent instanceof EmbeddableValuedModelPart embedded
                ? embedded.getEmbeddableTypeDescriptor().findAttributeMapping(name)
                : null;
    }

    /** The value of an id with an id class is an instance of that class, while its columns belong to the entity. */
    private static EmbeddableMappingType valueType(ModelPart embeddable) {
        return embeddable instanceof CompositeIdentifierMapping id
                ? id.getMappedIdEmbeddableTypeDescriptor()
                : ((EmbeddableValuedModelPart) embeddable).getEmbeddableTypeDescriptor();
    }

    /** Makes the guard ignore case for all its methods, which one method that ignores case requires. */
    synchronized void ignoreCase() {
        if (built && !ignoresCase) {
            throw new IllegalArgumentException("The method ignores case, but guard '" + guardName + "' was built before"
                    + " its bean's type was known. Declare the bean with the repository's type.");
        }
        ignoresCase = true;
    }

    @Override
    public synchronized JdbcKeySource source(FormatChoice format, @Nullable DataSource named) {
        DataSource database = named != null ? named : scannableDataSource();
        isSource = true;
        // Only the column's own format knows that 16 bytes are a UUID, for instance.
        var columns = new JdbcKeySource(guardName, database, query(), isText() ? format : FormatChoice.AUTO)
                .mappedBy(this::bound);
        if (named != null) {
            columns = columns.onNamedDataSource();
        }
        return (ignoresCase ? columns.ignoringCase() : columns).storing(this::stored);
    }

    @Override
    public @Nullable DataSource dataSource() {
        return unit.dataSource();
    }

    private DataSource scannableDataSource() {
        String obstacle = unit.whyNotScannable();
        if (obstacle != null) {
            throw new IllegalStateException("Guard '" + guardName + "' cannot infer a scan that sees every " + this
                    + ": "
                    + obstacle
                    + ". Name a DataSource that sees all tenants on the primary database in bloom-guard.guards."
                    + guardName + ".data-source. If each tenant has a table of its own, also set bloom-guard.guards."
                    + guardName + ".query to their union, or use a key-source.");
        }
        return Objects.requireNonNull(unit.dataSource());
    }

    @Override
    public synchronized void beforeBuild() {
        if (!isSource && (ignoresCase || compositeType != null)) {
            throw new IllegalStateException("Guard '" + guardName + "' has a query or key-source of its own, which "
                    + (ignoresCase ? "an IgnoreCase method" : "the composite key " + this) + " cannot rely on. Remove"
                    + " that setting, or name a guard on the method, as in @BloomGuarded(\"users\").");
        }
        built = true;
    }

    @Override
    public String toString() {
        return entity.getMappedClass().getSimpleName() + "." + attribute;
    }
}
