package dev.bloomguard.spring.internal.dialect;

import dev.bloomguard.spring.internal.source.format.Column;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The key log on one kind of database: the table {@code bloom_guard_log}, its triggers, and the way to read it without missing
 * a key. One instance serves one data source.
 *
 * <p>The log has a <em>first row</em> that holds no key but a random token. Whoever empties the log removes it too, and so
 * ends the trust of every guard. The guards trim the log themselves: every half hour they raise a <em>watermark</em> to where
 * the log ended half an hour before, and they delete the rows below it. A reader that is behind the watermark has lost its place.
 *
 * <p>The tables, and the rows that the triggers write, are a stored format that several releases may read at once.
 */
public interface LogDialect {
    List<String> EVENTS = List.of("insert", "update");
    int TRIM_EVERY_SECONDS = 1_800;
    String NO_TRIGGER =
            "its table lacks the key log's triggers, or they are not as the script made them; run the log script";

    /**
     * What an inspection found of one table.
     *
     * @param fingerprint changes with any change of the table, its key's columns or its triggers, even one that was undone
     * @param whyUnsound why a key may arrive without being logged, in words for an operator; or null
     */
    record Health(String fingerprint, @Nullable String whyUnsound) {}

    /**
     * What the catalog said at one time.
     *
     * @param log changes when the log is replaced or emptied, and with a restart or another server
     * @param stampSql an expression that each read selects, to show that this inspection still holds
     * @param stamp what that expression gave
     */
    record Inspection(String log, Map<LoggedTable, Health> tables, String stampSql, String stamp) {}

    enum Outcome {
        /** The sink has had every key that was committed before the read began. */
        COMPLETE,
        /** More is new than one read may take. */
        BEHIND,
        /** The place has moved on, but so many ids are missing from the log that a read cannot ask for all of them. */
        TOO_MANY_GAPS,
        /** The inspection no longer holds. */
        CHANGED,
        /** Keys that the reader has not had may be gone. */
        PLACE_LOST
    }

    /** Takes the log's rows. */
    interface Sink {
        /** Takes each part of a key in this dialect's spelling, or null if the trigger could not read the key. */
        void accept(String tableId, @Nullable String @Nullable [] parts);
    }

    /** How far a reader has come. It serves one thread at a time. */
    interface Place {
        /**
         * Gives the sink what is new, and moves on if that was all.
         *
         * @param maxRows 0 for all, which are then streamed
         */
        Outcome read(BorrowedConnection connection, Inspection expected, int maxRows, Sink sink) throws SQLException;
    }

    /** Null unless the query selects plain columns of one table, with no condition. */
    @Nullable
    LoggedTable tableOf(String query);

    /** Why keys could arrive in this table without firing a trigger, so that it should get none; or null. */
    @Nullable
    String whyUnfit(BorrowedConnection connection, LoggedTable table) throws SQLException;

    /** Whether a trigger or a routine has the name and the whole body that the script gives it, and so writes only the log. */
    boolean isOwnCode(String name, String body);

    boolean isInstalled(BorrowedConnection connection) throws SQLException;

    /** Also writes the log's first row if that is missing. */
    Inspection inspect(BorrowedConnection connection, Collection<LoggedTable> tables) throws SQLException;

    /** For how long an inspection holds, if reads cannot show that themselves; otherwise null. */
    default @Nullable Duration inspectionHoldsFor() {
        return null;
    }

    /** Checks, more cheaply than a new inspection would, all that reads cannot. */
    default boolean stillHolds(BorrowedConnection connection, Inspection inspection) throws SQLException {
        return true;
    }

    /**
     * A place from which reads bring every key that is committed from now on.
     *
     * @param overlap the longest time from the choice of a row's id to that row's insertion into the log
     */
    Place newPlace(BorrowedConnection connection, Duration overlap) throws SQLException;

    /** Gives the sink the table's keys that may have been read already, but not be committed yet. */
    default void replay(BorrowedConnection connection, LoggedTable table, Sink sink) throws SQLException {}

    /** The text of one part of a key, which for a binary column is hex. */
    String textOf(String part, Column column);

    /** Takes one small step, and returns whether more rows are due. */
    boolean trim(BorrowedConnection connection) throws SQLException;

    /** The statements that install the log for these tables, whose keys have those columns. Running them again changes nothing. */
    List<String> install(BorrowedConnection connection, Map<LoggedTable, List<Column>> tables) throws SQLException;

    /** The statements that remove the log with all its triggers, also those of other tables. */
    List<String> removal(BorrowedConnection connection, Collection<LoggedTable> tables) throws SQLException;

    /** The statements as text for a console, which is also a migration for Flyway and the body of a Liquibase change set. */
    String script(String changeSet, List<String> statements);
}
