package dev.bloomguard.compatibility;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.IntFunction;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** The common kinds of key column. Each has a table and a guard of its own. */
enum Column {
    POSTGRES_BIGINT("postgres", "bigint", Column::number),
    POSTGRES_NUMERIC("postgres", "numeric(12, 2)", n -> BigDecimal.valueOf(n, 1)),
    POSTGRES_TEXT("postgres", "text", Column::text),
    POSTGRES_CHAR("postgres", "char(20)", Column::text),
    POSTGRES_UUID("postgres", "uuid", Column::uuid),
    H2_BIGINT("h2", "bigint", Column::number),
    H2_VARCHAR("h2", "varchar(40)", Column::text),
    H2_IGNORING_CASE("h2", "varchar_ignorecase(40)", Column::text),
    H2_UUID("h2", "uuid", Column::uuid),
    MARIADB_BIGINT("mariadb", "bigint", Column::number),
    MARIADB_IGNORING_CASE("mariadb", "varchar(40) collate utf8mb4_general_ci", Column::text),
    MARIADB_BINARY_COLLATION("mariadb", "varchar(40) collate utf8mb4_bin", Column::text);

    final String dataSource;
    private final String type;

    @SuppressWarnings("ImmutableEnumChecker")
    private final IntFunction<Serializable> keys;

    Column(String dataSource, String type, IntFunction<Serializable> keys) {
        this.dataSource = dataSource;
        this.type = type;
        this.keys = keys;
    }

    private String table() {
        return name().toLowerCase(Locale.ROOT);
    }

    String guard() {
        return table().replace('_', '-');
    }

    /** Gives a different key for each number. */
    Serializable key(int number) {
        return keys.apply(number);
    }

    void create(DataSource database) {
        new JdbcTemplate(database).execute("create table " + table() + " (k " + type + " primary key)");
    }

    void insert(DataSource database, Object key) {
        new JdbcTemplate(database).update("insert into " + table() + " values (?)", key);
    }

    List<String> properties() {
        String prefix = "bloom-guard.guards." + guard();
        return List.of(prefix + ".query=select k from " + table(), prefix + ".data-source=" + dataSource);
    }

    private static Long number(int number) {
        return (long) number;
    }

    private static String text(int number) {
        return "Café " + number;
    }

    private static UUID uuid(int number) {
        return new UUID(0x0f8fad5bd9cb469fL, 0xa16570867728950eL + number);
    }
}
