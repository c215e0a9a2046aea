package dev.bloomguard.spring.internal.properties;

import dev.bloomguard.GuardMode;
import dev.bloomguard.spring.internal.source.FormatChoice;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The settings of one guard, or the defaults for all. What is not set is null.
 *
 * @param query SQL that selects every key. Several columns make a composite key.
 * @param entity JPA or MyBatis-Plus entity whose attribute holds the keys.
 * @param attribute Attribute of the entity that holds the keys.
 * @param keySource Name of a KeySource bean that gives the keys.
 * @param dataSource Name of the DataSource bean for the queries. By default the entity's, or the primary one.
 * @param sharing Who writes this guard's table. The application's sharing by default.
 * @param errorRate Largest share of absent keys that may pass, between 0 and 1.
 * @param expectedKeys Number of keys to size the filter for, at least. Found out by default.
 * @param keyFormat Which keys count as the same key. Auto asks the source.
 * @param mode Whether to reject, only to count what would be rejected, or to do neither.
 * @param warmUp Whether readiness waits for the first scan, for up to a minute. With none the guard never scans, which
 *     needs sharing through the database.
 * @param rebuildEvery Time between rebuilds, or 0 for none.
 * @param overlap Longest time from adding a key to the commit of its row.
 * @param catchUp Learns rows that are written around the guard.
 * @param confirm Asks the database about keys that the filter cannot vouch for.
 * @param log Lets the filter answer, by a table of new keys that a trigger fills.
 * @param audit Checks a sample of the rejections.
 */
public record GuardProperties(
        @Nullable String query,
        @Nullable String entity,
        @Nullable String attribute,
        @Nullable String keySource,
        @Nullable String dataSource,
        @Nullable SharingKind sharing,
        @Nullable Double errorRate,
        @Nullable Long expectedKeys,
        @Nullable FormatChoice keyFormat,
        @Nullable GuardMode mode,
        @Nullable WarmUp warmUp,
        @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration rebuildEvery,
        @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration overlap,
        @DefaultValue @NestedConfigurationProperty CatchUp catchUp,
        @DefaultValue @NestedConfigurationProperty Confirm confirm,
        @DefaultValue @NestedConfigurationProperty Log log,
        @DefaultValue @NestedConfigurationProperty Audit audit) {

    /** Whether readiness waits for the first scan, or there is none. */
    public enum WarmUp {
        BLOCKING,
        BACKGROUND,
        NONE
    }

    /**
     * Learns rows that are written around the guard.
     *
     * @param query SQL that selects the key and time stamp of the rows changed since its one parameter.
     * @param every Time between catch-ups.
     */
    public record CatchUp(
            @Nullable String query,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration every) {}

    /**
     * Asks the database about keys that the filter cannot vouch for.
     *
     * @param every Least time between two statements that several callers share.
     */
    public record Confirm(@Nullable Duration every) {}

    /**
     * Lets the filter answer, by a table of new keys that a trigger fills.
     *
     * @param install Whether to run the log's script at start-up.
     * @param lag How long after its commit another writer's row may still be rejected, so that callers need not wait for a
     *     read of the log. Zero by default.
     */
    public record Log(@Nullable Boolean install, @Nullable Duration lag) {}

    /**
     * Checks a sample of the rejections.
     *
     * @param oneIn One rejection in this many runs the method all the same, or 0 for none.
     * @param maxPerSecond Most audited calls in a second.
     */
    public record Audit(@Nullable Integer oneIn, @Nullable Integer maxPerSecond) {}
}
