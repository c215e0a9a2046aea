package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What the page does under a sharing that promises that nobody writes around the guard. */
abstract class PromisedPageContract extends PageContract {

    @Override
    final String rejecter() {
        return "the filter";
    }

    @Test
    void rowWrittenAroundTheGuardIsCaughtAndFoundAndThenTheFilterIsTrustedAgain() {
        assertThat(browser.isEnabled("#trust button")).isFalse();

        // Under Redis the others earn the guard a lease. A lone lookup would be confirmed whenever Redis is slow.
        whileOthersLookUp(this::writeAroundUntilCaught);

        awaitText("#state", "Careful");
        whileOthersLookUp(() -> eventually(() -> assertThat(lookUp("none-2")).contains("Answered by a confirmation.")));
        assertThat(writeAround()).hasSize(2).endsWith("Found by a query. The row was never missed.");

        browser.click("#trust button");
        awaitText("#trust output", "The guard rebuilt its filter and went back to trusting it.");
        awaitText("#state", "Rejecting");
        assertThat(browser.texts("#story li"))
                .as("the story of the careful guard")
                .isEmpty();
        eventually(() -> assertThat(lookUp("none-3")).contains("Answered by the filter."));
    }

    final void writeAroundUntilCaught() {
        // If Redis is slow just then, the guard asks the database, and so has nothing to catch.
        List<String> story = Stream.generate(this::writeAround)
                .limit(10)
                .filter(told -> told.contains("Wrongly not found: the filter answered."))
                .findFirst()
                .orElseThrow();

        assertThat(story.get(0)).matches("Wrote SQL-\\w+\\.");
        assertThat(story)
                .containsSubsequence(
                        "Wrongly not found: the filter answered.",
                        "Caught: the guard checked its rejections, and turned careful.")
                .endsWith("Found now, by a query.");
        assertThat(sample.bean(JdbcClient.class)
                        .sql("select count(*) from product where 'Wrote ' || sku || '.' = ?")
                        .param(story.get(0))
                        .query(Long.class)
                        .single())
                .isOne();
    }
}
