package dev.bloomguard.spring.internal.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A query from a guard's settings. It tells wrong SQL from a database in trouble.
 *
 * @param setting what the user knows the query as
 * @param parameters how many question marks it must have
 * @param example a query of the right shape
 */
record Query(String guardName, DataSource dataSource, String sql, String setting, int parameters, String example) {

    /** Syntax and access rules, unsupported features, parameters, no result, cardinality, and unknown schemas. */
    private static final Set<String> WRONG_SQL_CLASSES = Set.of("42", "0A", "07", "02", "21", "3F");

    /** H2's own states for a statement that is no query, and for unknown or ambiguous names. */
    private static final Set<String> WRONG_SQL_STATES =
            Set.of("90002", "90012", "90016", "90022", "90059", "90068", "90079", "90096");

    /** MySQL files an ambiguous column, mixed or unknown collations and a misplaced aggregate under other classes. */
    private static final Set<Integer> MYSQL_WRONG_SQL = Set.of(1046, 1052, 1111, 1267, 1273);

    /** MySQL files a user's exhausted quotas under syntax errors. */
    private static final Set<Integer> MYSQL_QUOTAS = Set.of(1203, 1226);

    interface Work<T> {
        T run(Session session, SqlText text) throws SQLException;
    }

    <T> T run(Duration patience, Work<T> work) throws SQLException {
        // A failure to connect stays outside the catch: a missing database has the state of a syntax error on MySQL.
        try (Session session = Session.open(dataSource, patience)) {
            SqlText text = SqlText.parse(sql, session.dialect());
            check(text);
            try {
                return work.run(session, text);
            } catch (SQLException failure) {
                if (isWrongSql(failure, session.dialect())) {
                    throw invalid("the database refuses it: " + failure.getMessage(), failure);
                }
                throw withoutValues(failure);
            }
        }
    }

    InvalidQueryException invalid(String cause, @Nullable SQLException failure) {
        return new InvalidQueryException(
                "Guard '" + guardName + "' cannot use its " + setting + " \"" + sql.strip() + "\": " + cause
                        + "\nCorrect it to one select over tables that exist, for example \"" + example + "\".",
                failure);
    }

    static boolean isWrongSql(SQLException failure, Dialect dialect) {
        String state = Objects.toString(failure.getSQLState(), "");
        if (dialect == Dialect.MYSQL && MYSQL_QUOTAS.contains(failure.getErrorCode())) {
            return false;
        }
        return WRONG_SQL_CLASSES.stream().anyMatch(state::startsWith)
                || (dialect == Dialect.H2 && WRONG_SQL_STATES.contains(state))
                || (dialect == Dialect.MYSQL && MYSQL_WRONG_SQL.contains(failure.getErrorCode()));
    }

    private void check(SqlText text) {
        if (text.statement().isBlank()) {
            throw invalid("it is empty.", null);
        }
        if (text.several()) {
            throw invalid("it holds more than one statement.", null);
        }
        // A query without parameters is not prepared, so a question mark in it may be one of PostgreSQL's operators.
        if (parameters > 0 && text.parameters() != parameters) {
            throw invalid("it needs exactly one ?, and has " + text.parameters() + ".", null);
        }
    }

    /** The message of a data error quotes the value, which may be a key. */
    private SQLException withoutValues(SQLException failure) {
        String state = Objects.toString(failure.getSQLState(), "");
        return state.startsWith("22")
                ? new SQLException(
                        "The " + setting + " of guard '" + guardName + "' fails on a value (SQL state " + state
                                + "). Run it in a console to see which.",
                        state)
                : failure;
    }
}
