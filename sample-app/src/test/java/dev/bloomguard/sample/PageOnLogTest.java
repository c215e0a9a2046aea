package dev.bloomguard.sample;

import dev.bloomguard.testservers.Postgres;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The page under the postgres profile, which installs the key log. */
class PageOnLogTest extends PageContract {

    @BeforeAll
    void startOnPostgres() {
        start(Postgres.shared().newDatabase(), "spring.profiles.active=postgres");
    }

    @Override
    String sharing() {
        return "log";
    }

    @Override
    String rejecter() {
        return "the filter and the key log";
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
}
