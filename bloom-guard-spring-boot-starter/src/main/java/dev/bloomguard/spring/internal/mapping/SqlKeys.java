package dev.bloomguard.spring.internal.mapping;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.source.DataSourceKind;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import java.sql.SQLException;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;

/** Columns of a table whose database no framework names. It must be the application's only one, or be named in the settings. */
public abstract class SqlKeys implements MappedKeys {
    protected final String guardName;
    private final String query;
    private final ListableBeanFactory beans;
    private volatile boolean ignoresCase;
    private boolean someIgnoreCase;

    protected SqlKeys(String guardName, String query, ListableBeanFactory beans) {
        this.guardName = guardName;
        this.query = query;
        this.beans = beans;
    }

    protected abstract JdbcKeySource open(DataSource database, FormatChoice format);

    @Override
    public String query() {
        return query;
    }

    /** A primary bean is not enough, because a second database may have a table of the same name. */
    @Override
    public @Nullable DataSource dataSource() {
        DataSource primary = beans.getBeanProvider(DataSource.class).getIfUnique();
        boolean isOnly = primary != null
                && (DataSourceKind.of(primary) == DataSourceKind.ROUTER
                        || dataSources().values().stream().allMatch(other -> leadsTo(primary, other)));
        return isOnly ? primary : null;
    }

    private Map<String, DataSource> dataSources() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, DataSource.class);
    }

    private static boolean leadsTo(DataSource wrapper, DataSource pool) {
        try {
            return wrapper.equals(pool) || pool.equals(wrapper.unwrap(pool.getClass()));
        } catch (SQLException | RuntimeException wrapsNoSuchPool) {
            return false;
        }
    }

    /** One method that ignores case makes the guard do so for all. */
    public synchronized void prepareFor(AnnotatedMethod<BloomGuarded> method) {
        someIgnoreCase |= InferredGuard.ignoresCase(method);
    }

    @Override
    public @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
        return InferredGuard.ignoresCase(method) && !ignoresCase
                ? "ignores case, and its guard's source does not"
                : null;
    }

    @Override
    public synchronized JdbcKeySource source(FormatChoice format, @Nullable DataSource named) {
        DataSource database = named != null ? named : dataSource();
        if (database == null) {
            throw new IllegalStateException("Guard '" + guardName + "' cannot tell which DataSource has its table. The"
                    + " application's are " + dataSources().keySet() + ". Name one in bloom-guard.guards." + guardName
                    + ".data-source.");
        }
        ignoresCase = someIgnoreCase;
        JdbcKeySource source = open(database, format);
        source = named != null ? source.onNamedDataSource() : source;
        return ignoresCase ? source.ignoringCase() : source;
    }
}
