package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.internal.access.MappedKeys;
import dev.bloomguard.spring.internal.jdbc.FormatChoice;
import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import java.util.Objects;
import javax.sql.DataSource;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;

/** One guard's attribute, in its persistence unit. */
final class AttributeSource implements MappedKeys {

    private final String guardName;
    private final PersistenceUnit unit;
    private final EntityKey key;
    private boolean ignoresCase;
    private boolean scanned;
    private boolean built;

    AttributeSource(String guardName, PersistenceUnit unit, EntityKey key) {
        this.guardName = guardName;
        this.unit = unit;
        this.key = key;
    }

    EntityKey key() {
        return key;
    }

    boolean isIn(SessionFactoryImplementor factory) {
        return unit.hibernate().equals(factory);
    }

    /** One lookup that ignores case makes the guard do so for all. */
    synchronized void ignoreCase() {
        if (built && !ignoresCase) {
            throw new IllegalArgumentException("The method ignores case, but guard '" + guardName + "' was built before"
                    + " its bean's type was known. Declare the bean with the repository's type.");
        }
        ignoresCase = true;
    }

    @Override
    public synchronized KeySource source(FormatChoice format, @Nullable DataSource named) {
        DataSource database = named != null ? named : scannableDataSource();
        scanned = true;
        // Only the column's own format knows that 16 bytes are a UUID, for instance.
        var columns = new JdbcKeySource(guardName, database, query(), key.isText() ? format : FormatChoice.AUTO);
        return new EntityScan(key, ignoresCase ? columns.ignoringCase() : columns);
    }

    @Override
    public String query() {
        return key.select();
    }

    @Override
    public @Nullable DataSource dataSource() {
        return unit.dataSource();
    }

    private DataSource scannableDataSource() {
        String obstacle = unit.whyNotScannable();
        if (obstacle != null) {
            throw unscannable(obstacle);
        }
        return Objects.requireNonNull(unit.dataSource());
    }

    private IllegalStateException unscannable(String obstacle) {
        return new IllegalStateException("Guard '" + guardName + "' cannot infer a scan that sees every " + key + ": "
                + obstacle + ". Name a source that sees all tenants on the primary database, with bloom-guard.guards."
                + guardName + ".query and data-source, with data-source alone, or with key-source.");
    }

    @Override
    public synchronized void beforeBuild() {
        if (!scanned && (ignoresCase || key.isComposite())) {
            throw new IllegalStateException("Guard '" + guardName + "' has a query or key-source of its own, which "
                    + (ignoresCase ? "an IgnoreCase method" : "the composite key " + key) + " cannot rely on. Remove"
                    + " that setting, or name a guard on the method, as in @BloomGuarded(\"users\").");
        }
        built = true;
    }

    @Override
    public boolean mayHoldUnflushedKeys() {
        return unit.mayHoldUnflushedKeys();
    }
}
