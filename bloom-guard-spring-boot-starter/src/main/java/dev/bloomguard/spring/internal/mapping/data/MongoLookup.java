package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.data.StoreKeys.Bound;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.mongodb.core.MongoOperations;
import org.springframework.data.mongodb.core.MongoTemplate;
import org.springframework.data.mongodb.core.ReactiveMongoOperations;
import org.springframework.data.mongodb.core.ReactiveMongoTemplate;
import org.springframework.data.mongodb.core.convert.MongoConverter;
import org.springframework.data.mongodb.core.convert.QueryMapper;
import org.springframework.data.mongodb.core.mapping.MongoPersistentEntity;
import org.springframework.data.mongodb.core.query.Collation;

/**
 * Asks a MongoDB collection, through a blocking or a reactive template. It sends plain commands, which read the newest data of
 * the primary whatever the application prefers. A secondary or a majority read may lack a document that the method would find.
 *
 * @param collation null for the collection's own
 */
record MongoLookup(
        Object template,
        MongoConverter converter,
        Attribute attribute,
        @Nullable Collation collation) implements StoreKeys.Lookup {
    private static final String SPRINGS = Pattern.quote("org.springframework.data.mongodb.core.");
    private static final int PAGE = 5_000;

    static List<StoreKeys.Lookup> of(
            Object template, Class<?> entity, @Nullable String path, AnnotatedMethod<BloomGuarded> method) {
        MongoConverter converter = template instanceof MongoOperations blocking
                ? blocking.getConverter()
                : ((ReactiveMongoOperations) template).getConverter();
        Attribute attribute = Attribute.of(converter.getMappingContext(), entity, path, true);
        List<@Nullable Collation> collations = new ArrayList<>();
        String own = collationOf(method);
        if (!own.isEmpty() && !choosesCollation(method)) {
            collations.add(Collation.parse(own));
        }
        // Spring Data's lookups by id apply the entity's collation in some releases, and none in others.
        boolean isId = attribute.property().isIdProperty();
        if (collations.isEmpty() || isId) {
            collations.add(
                    attribute.isPlacedAtRunTime() ? null : entityOf(attribute).getCollation());
        }
        if (isId) {
            collations.add(null);
        }
        return collations.stream()
                .<StoreKeys.Lookup>map(it -> new MongoLookup(template, converter, attribute, it))
                .toList();
    }

    private static String collationOf(AnnotatedMethod<BloomGuarded> method) {
        return MergedAnnotations.from(method.override(), MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(org.springframework.data.mongodb.core.annotation.Collation.class)
                .getValue("value", String.class)
                .orElse("");
    }

    private static boolean choosesCollation(AnnotatedMethod<BloomGuarded> method) {
        return collationOf(method).matches("(?s).*[?#$].*")
                || List.of(method.override().getParameterTypes()).contains(Collation.class);
    }

    private static MongoPersistentEntity<?> entityOf(Attribute attribute) {
        return (MongoPersistentEntity<?>) attribute.entity();
    }

    @Override
    public @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
        boolean unknown = !collationOf(method).isEmpty() && !InferredGuard.isAskedForBy(method.annotation());
        return unknown || choosesCollation(method) ? "compares under a collation that its guard cannot know" : null;
    }

    @Override
    public @Nullable String obstacle() {
        Object chooser = template;
        if (template.getClass().getName().matches(SPRINGS + "\\w*MongoTemplate")) {
            chooser = template instanceof MongoOperations
                    ? ((MongoTemplate) template).getMongoDatabaseFactory()
                    : ((ReactiveMongoTemplate) template).getMongoDatabaseFactory();
        }
        String maker = chooser.getClass().getName();
        if (!maker.matches(SPRINGS + "Simple\\w+")) {
            return "a " + maker + " may choose its database for each caller";
        }
        return attribute.isPlacedAtRunTime() ? "an expression chooses its collection, field or collation" : null;
    }

    /** A key takes one of three ways through the converter: by id, in a derived query, or in a list. They must agree. */
    @Override
    public @Nullable Bound bind(Object key) {
        boolean isId = attribute.property().isIdProperty()
                && (attribute.type() == String.class || attribute.type() == ObjectId.class)
                && (key instanceof String || key instanceof ObjectId);
        Object value = isId ? key : attribute.valueOf(key);
        Object stored = value == null ? null : mapped(value).getValue();
        if (value == null || stored == null || !(stored instanceof ObjectId || StoreKeys.isPlain(stored))) {
            return null;
        }
        boolean agree = stored.equals(
                        mapped(converter.convertToMongoType(value)).getValue())
                && new Document("$in", List.of(stored))
                        .equals(mapped(new Document("$in", List.of(value))).getValue());
        return agree ? new Bound(stored, stored) : null;
    }

    /** The field's name in the collection, with the condition in the collection's terms. */
    private Map.Entry<String, Object> mapped(@Nullable Object condition) {
        return new QueryMapper(converter)
                .getMappedObject(new Document(attribute.path(), condition), entityOf(attribute))
                .entrySet()
                .iterator()
                .next();
    }

    private String field() {
        return mapped(new Document("$exists", true)).getKey();
    }

    @Override
    public List<?> find(List<Object> parameters) {
        Document query = query(new Document(field(), new Document("$in", parameters)), parameters.size());
        if (collation != null) {
            query.append("collation", collation.toDocument());
        }
        return run(query).stream().map(this::valueIn).toList();
    }

    /** Pages by id. That may skip ids of a second type, whose keys the filter then learns as they are looked up. */
    @Override
    public void scan(Consumer<Object> sink) {
        Document after = new Document();
        Document query = query(after, PAGE).append("sort", new Document("_id", 1));
        for (List<Document> page = run(query); !page.isEmpty(); page = run(query)) {
            page.forEach(document -> sink.accept(valueIn(document)));
            after.put("_id", new Document("$gt", page.get(page.size() - 1).get("_id")));
        }
    }

    private Document query(Document filter, int limit) {
        return new Document("find", entityOf(attribute).getCollection())
                .append("filter", filter)
                .append("projection", new Document(field(), 1))
                .append("limit", limit)
                .append("batchSize", limit)
                .append("singleBatch", true)
                .append("readConcern", new Document("level", "local"))
                .append("maxTimeMS", StoreKeys.PATIENCE.toMillis());
    }

    private List<Document> run(Document query) {
        Document reply = template instanceof MongoOperations blocking
                ? blocking.executeCommand(query)
                : ((ReactiveMongoOperations) template).executeCommand(query).block(StoreKeys.PATIENCE);
        return Objects.requireNonNull(reply).get("cursor", Document.class).getList("firstBatch", Document.class);
    }

    /** Beside the id, the projection leaves one field on each level. */
    private String valueIn(Document found) {
        Object value = found;
        while (value instanceof Document level && !level.isEmpty()) {
            value = level.keySet().stream()
                    .reduce((id, field) -> field)
                    .map(level::get)
                    .orElse(null);
        }
        return String.valueOf(value);
    }
}
