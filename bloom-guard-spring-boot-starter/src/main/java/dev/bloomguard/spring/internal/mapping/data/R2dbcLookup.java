package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.spring.internal.mapping.data.StoreKeys.Bound;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.r2dbc.core.R2dbcEntityOperations;
import org.springframework.data.r2dbc.core.StatementMapper;
import org.springframework.data.r2dbc.core.StatementMapper.SelectSpec;
import org.springframework.data.relational.core.mapping.RelationalPersistentEntity;
import org.springframework.data.relational.core.query.Criteria;
import org.springframework.data.relational.core.sql.IdentifierProcessing;
import org.springframework.data.relational.core.sql.SqlIdentifier;
import reactor.core.publisher.Flux;

/** Asks an R2DBC database, with statements that Spring Data writes and binds just as it does a repository's. */
record R2dbcLookup(R2dbcEntityOperations template, Attribute attribute) implements StoreKeys.Lookup {
    /** Drivers, pools and wrappers that give every subscriber the same database. */
    private static final Pattern PLAIN_FACTORY = Pattern.compile(
            "(io\\.r2dbc|io\\.asyncer|org\\.mariadb|oracle|com\\.github\\.jasync|org\\.springframework\\.boot)\\.[\\w.]+"
                    + "|org\\.springframework\\..*\\.TransactionAwareConnectionFactoryProxy");

    static List<StoreKeys.Lookup> of(Object template, Class<?> entity, @Nullable String path) {
        var r2dbc = (R2dbcEntityOperations) template;
        return List.of(
                new R2dbcLookup(r2dbc, Attribute.of(r2dbc.getConverter().getMappingContext(), entity, path, false)));
    }

    @Override
    public @Nullable String obstacle() {
        Object layer = template.getDatabaseClient().getConnectionFactory();
        while (layer instanceof ConnectionFactory) {
            // r2dbc-proxy, which observes statements, makes a JDK proxy.
            boolean observes = Proxy.isProxyClass(layer.getClass()) && layer instanceof Wrapped;
            if (!observes && !PLAIN_FACTORY.matcher(layer.getClass().getName()).matches()) {
                return "its ConnectionFactory is a " + layer.getClass().getName()
                        + ", which may choose a database or a tenant for each caller";
            }
            layer = layer instanceof Wrapped<?> wrapper ? wrapper.unwrap() : null;
        }
        return attribute.isPlacedAtRunTime() ? "an expression chooses its table or column" : null;
    }

    @Override
    public @Nullable Bound bind(Object key) {
        Object value = attribute.valueOf(key);
        if (value == null) {
            return null;
        }
        var converter = template.getConverter();
        Object stored = converter.getConversionService().convert(value, converter.getTargetType(value.getClass()));
        return stored != null && StoreKeys.isPlain(stored) ? new Bound(value, stored) : null;
    }

    @Override
    public List<?> find(List<Object> parameters) {
        Criteria any = Criteria.where(attribute.path()).in(parameters);
        return Objects.requireNonNull(select(all -> all.withCriteria(any).limit(parameters.size()))
                .collectList()
                .block(StoreKeys.PATIENCE));
    }

    @Override
    public void scan(Consumer<Object> sink) {
        // Closing the stream frees the connection if the guard stops the scan.
        try (Stream<Object> values =
                select(all -> all).timeout(Duration.ofMinutes(1)).toStream()) {
            values.forEach(sink);
        }
    }

    /** A method's transaction may set a tenant for a row-level policy, which would hide that tenant's rows from the guard. */
    @Override
    public void check() {
        String database = template.getDatabaseClient()
                .getConnectionFactory()
                .getMetadata()
                .getName();
        if (database.contains("PostgreSQL")
                && Boolean.TRUE.equals(template.getDatabaseClient()
                        .sql("select row_security_active(oid) from pg_class where oid = to_regclass($1)")
                        .bind(0, table().toSql(IdentifierProcessing.ANSI))
                        .map(row -> Boolean.TRUE.equals(row.get(0)))
                        .one()
                        .block(StoreKeys.PATIENCE))) {
            throw new MissingRowsException("A row-level security policy may hide rows of " + attribute + " from its"
                    + " guard. Give the guard a key-source whose role has BYPASSRLS.");
        }
    }

    private SqlIdentifier table() {
        return ((RelationalPersistentEntity<?>) attribute.entity()).getQualifiedTableName();
    }

    @SuppressWarnings("deprecation") // Nothing else offers the template's own mapper.
    private Flux<Object> select(UnaryOperator<SelectSpec> narrow) {
        StatementMapper mapper = template.getDataAccessStrategy()
                .getStatementMapper()
                .forType(attribute.entity().getType());
        SelectSpec all = mapper.createSelect(table()).withProjection(attribute.path());
        return template.getDatabaseClient()
                .sql(mapper.getMappedObject(narrow.apply(all)))
                .map(row -> Objects.requireNonNullElse(row.get(0), (Object) ""))
                .all();
    }
}
