package dev.bloomguard.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class DatabaseServerTest {

    @Test
    void postgresKeepsItsDataAcrossARestart() throws SQLException {
        try (Postgres server = Postgres.start()) {
            Database database = server.newDatabase();
            run(database, "CREATE EXTENSION citext");
            assertThat(run(database, "SELECT 'É'::citext = 'é'::citext")).isEqualTo("t");
            keepsItsDataAcrossARestart(server, database);
        }
    }

    @Test
    void mariaDbKeepsItsDataAcrossARestart() throws SQLException {
        try (MariaDb server = MariaDb.start()) {
            Database database = server.newDatabase();
            assertThat(run(MariaDb.forMySqlDriver(database), "SELECT @@collation_database"))
                    .isEqualTo("utf8mb4_general_ci");
            keepsItsDataAcrossARestart(server, database);
        }
    }

    @Test
    void sharedServerOutlivesATestThatClosesIt() throws SQLException {
        Postgres server = Postgres.shared();
        server.close();
        assertThatThrownBy(server::stop).hasMessageContaining("start()");
        assertThat(Postgres.shared()).isSameAs(server);
        assertThat(run(server.newDatabase(), "SELECT 1")).isEqualTo("1");
    }

    private static void keepsItsDataAcrossARestart(DatabaseServer server, Database database) throws SQLException {
        run(database, "CREATE TABLE words (word varchar(9))");
        run(database, "INSERT INTO words VALUES ('名前🌸')");
        server.stop();
        assertThatThrownBy(() -> run(database, "SELECT 1")).isInstanceOf(SQLException.class);
        server.restart();
        assertThat(run(database, "SELECT word FROM words")).isEqualTo("名前🌸");
        Database other = server.newDatabase();
        assertThatThrownBy(() -> run(other, "SELECT word FROM words")).hasMessageContaining("words");
    }

    private static String run(Database database, String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.url(), database.user(), database.password());
                Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return "";
            }
            ResultSet rows = statement.getResultSet();
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }
}
