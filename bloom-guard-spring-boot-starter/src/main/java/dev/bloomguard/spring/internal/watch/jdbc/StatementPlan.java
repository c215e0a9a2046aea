package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.spring.internal.watch.sql.SqlWrites;
import dev.bloomguard.spring.internal.watch.sql.TableWrite;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one text of SQL means for the guards, and how its generated keys will be had.
 *
 * @param arguments for the JDBC call that takes the SQL. They may ask for more generated keys than the application did.
 */
@SuppressWarnings("ArrayRecordComponent") // Plans are never compared.
record StatementPlan(List<KeyPlan> keys, Reader reader, Object[] arguments) {

    /** Who reads what the driver returns of the inserted rows. */
    enum Reader {
        NOBODY,
        /** The application did not ask for it, so it is read at once. */
        GUARD,
        /** A driver gives the rows only once, so the guard looks on as the application reads them. */
        APPLICATION
    }

    /** @param mayAskForKeys whether the JDBC call has overloads which ask for generated keys */
    static StatementPlan of(
            GuardWatcher.Reading read, WatchedConnection connection, Object[] arguments, boolean mayAskForKeys) {
        List<KeyPlan> keys = read.plans();
        SqlWrites writes = read.writes();
        if (!mayAskForKeys
                || !writes.standsAlone()
                || writes.callsProcedure()
                || !(writes.writes().get(0) instanceof TableWrite.Insert insert)) {
            return new StatementPlan(keys, Reader.NOBODY, arguments);
        }
        List<String> wanted = read.wanted();
        if (insert.returnsRows() || (arguments.length == 2 && !arguments[1].equals(Statement.NO_GENERATED_KEYS))) {
            boolean mayAskForMore = !insert.returnsRows() && connection.returnsAnyColumn();
            return new StatementPlan(
                    keys, Reader.APPLICATION, mayAskForMore ? askingForMore(arguments, wanted) : arguments);
        }
        // Asking other drivers may make a statement fail, so only what the application asks them for is read.
        if (wanted.isEmpty() || arguments.length > 2 || !(connection.isMysql() || connection.returnsAnyColumn())) {
            return new StatementPlan(keys, Reader.NOBODY, arguments);
        }
        Object request = connection.isMysql() ? Statement.RETURN_GENERATED_KEYS : wanted.toArray(String[]::new);
        return new StatementPlan(keys, Reader.GUARD, new Object[] {arguments[0], request});
    }

    /** Frameworks read generated keys by position or by name, so further columns after their own do them no harm. */
    private static Object[] askingForMore(Object[] arguments, List<String> wanted) {
        if (!(arguments[1] instanceof String[] asked)) {
            return arguments;
        }
        Stream<String> more = wanted.stream().filter(name -> Stream.of(asked).noneMatch(name::equalsIgnoreCase));
        return new Object[] {arguments[0], Stream.concat(Stream.of(asked), more).toArray(String[]::new)};
    }
}
