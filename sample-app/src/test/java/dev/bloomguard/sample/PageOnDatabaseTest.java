package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.testservers.Postgres;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The page under the sharing {@code database}, on a PostgreSQL that a test may stop. */
class PageOnDatabaseTest extends PageContract {
    @AutoClose
    private static Postgres postgres;

    @BeforeAll
    void startOnPostgres() {
        postgres = Postgres.start();
        start(postgres.newDatabase(), "bloom-guard.sharing=database");
    }

    @Override
    String sharing() {
        return "database";
    }

    @Override
    String rejecter() {
        return "a confirmation";
    }

    /** Each lookup holds one of the pool's ten connections while it waits, so only a few can share a statement. */
    @Override
    long mostStatementsFor(long lookups) {
        return lookups / 2;
    }

    @Test
    void rowWrittenWithPlainSqlIsNeverMissed() {
        assertThatARowWrittenWithPlainSqlIsNeverMissed();
    }

    @Test
    void stoppedDatabaseIsNamedAndAnAddThatMetItSaysThatNothingWasStored() throws SQLException {
        HikariDataSource pool = sample.bean(DataSource.class).unwrap(HikariDataSource.class);
        long usualTimeout = pool.getConnectionTimeout();
        pool.setConnectionTimeout(500);
        postgres.stop();
        try {
            assertThat(lookUp("SKU-2")).isEqualTo("The database did not answer. Is it running?");
            fillInProduct("down-1");
            browser.click("#add button");
            eventually(() -> assertThat(browser.text("#add output")).startsWith("The database did not answer."));
        } finally {
            postgres.restart();
            pool.setConnectionTimeout(usualTimeout);
        }

        awaitText("#add output", "The product was not stored. Add it again.");
        submit("#add");
        assertThat(browser.text("#add output")).startsWith("Added DOWN-1");
    }
}
