package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.Database;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The page under the default profile, and what does not depend on the profile. */
class PageTest extends PageContract {

    @BeforeAll
    void startOnH2() {
        start(new Database("jdbc:h2:mem:page;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE", "sa", ""));
    }

    @Test
    void carefulGuardSharesStatementsInAFloodAndTheDemonstrationCanBeRepeated() {
        writeAroundUntilCaught();

        List<String> careful = flood("on", 500);
        assertThat(careful.get(0)).isEqualTo("careful");
        assertThat(number(careful.get(2))).isBetween(1L, number(careful.get(1)) / 2);

        browser.click("#trust button");
        awaitText("#state", "Rejecting");
        writeAroundUntilCaught();
    }

    @Test
    void floodThatRunsOutOfTimeSaysSo() {
        assertThat(flood("off", 1_000_000)).endsWith("cut short: time ran out");
    }

    @Test
    void loadsNothingFromElsewhere() {
        browser.reload();
        List<?> loaded = (List<?>) browser.run("return performance.getEntriesByType('resource').map(e => e.name)");

        assertThat(loaded)
                .isNotEmpty()
                .allSatisfy(url -> assertThat((String) url).startsWith(sample.url() + "/"));
    }
}
