package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.Database;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The page under the default profile with misses cached, and what does not depend on the sharing. */
class PageTest extends PromisedPageContract {

    @Override
    String sharing() {
        return "none";
    }

    @BeforeAll
    void startOnH2() {
        start(
                new Database("jdbc:h2:mem:page;DB_CLOSE_DELAY=-1;DB_CLOSE_ON_EXIT=FALSE", "sa", ""),
                "sample.cache-misses=true");
    }

    @Test
    void carefulGuardStillStopsAFloodAndTheDemonstrationCanBeRepeated() {
        writeAroundUntilCaught();

        List<String> careful = wholeGuardedFlood();
        assertThat(careful.get(0)).isEqualTo("careful");
        assertThat(number(careful.get(2))).isLessThan(number(careful.get(1)) / 4);
        // On H2 each lookup's transaction is asked whether it has written. The confirmations are shared.
        assertThat(number(careful.get(3)) - number(careful.get(1))).isLessThan(number(careful.get(1)) / 2);

        browser.click("#trust button");
        awaitText("#state", "Rejecting");
        writeAroundUntilCaught();
    }

    @Test
    void rowWrittenWhileTheGuardIsOffIsFollowedUntilTheGuardIsOnAgain() {
        startFlood("off", 20, 2);
        awaitText("#state", "Open");

        assertThat(writeAround())
                .containsSubsequence(
                        "Found while the guard is off, which proves nothing. Waiting for it to come on.",
                        "Wrongly not found: the filter answered.",
                        "Caught: the guard checked its rejections, and turned careful.");
    }

    @Test
    void resultGoesWhenANewerFactOutdatesIt() {
        assertThat(lookUp("late-1")).startsWith("No product has this SKU.");
        fillInProduct("late-1");
        submit("#add");
        assertThat(browser.text("#find output")).isEmpty();

        assertThat(browser.text("#add output")).startsWith("Added LATE-1");
        browser.press("#add [name=sku]", Keys.NUMPAD2);
        assertThat(browser.text("#add output")).isEmpty();
    }

    @Test
    void addThatMeetsAHangKeepsItsWarningUntilItCanSayThatTheProductWasStored() {
        fillInProduct("hung-1");
        sample.bean(Gate.class).shut();
        try {
            browser.click("#add button");
            awaitText("#add output", "Still waiting. The result will show here.");
        } finally {
            sample.bean(Gate.class).open();
        }

        awaitText("#state", "Rejecting");
        awaitText("#add output", "Added HUNG-1: <b>Salt</b> &amp; pepper, 4.50");
    }

    @Test
    void addWhoseAnswerIsLostFindsOutThatTheProductWasStored() {
        browser.run("""
                const fetchAnswer = window.fetch;
                window.fetch = async (url, request) => {
                  const answer = await fetchAnswer(url, request);
                  if (request.method !== "POST") {
                    return answer;
                  }
                  window.fetch = fetchAnswer;
                  throw new TypeError("The connection broke.");
                };""");
        fillInProduct("lost-1");

        submit("#add");

        assertThat(browser.text("#add output")).startsWith("The product is stored. LOST-1");
    }

    @Test
    void hungServerBlanksThePageUntilItAnswersAgain() {
        sample.bean(Gate.class).shut();
        try {
            awaitBlankPage();
            assertThat(browser.text("#reason")).isEqualTo("The application did not answer within 2 seconds.");
        } finally {
            sample.bean(Gate.class).open();
        }

        awaitText("#state", "Rejecting");
        assertThat(browser.texts("dd, .legend b")).doesNotContain(BLANK);
    }

    @Test
    void productIsSentOnceAndItsNameStaysText() {
        browser.run("performance.clearResourceTimings()");
        fillInProduct("click-1");
        browser.doubleClick("#add button", 200);
        awaitText("#add output", "Added CLICK-1: <b>Salt</b> &amp; pepper, 4.50");

        fillInProduct("enter-1");
        browser.press("#add [name=sku]", Keys.ENTER, Keys.ENTER);
        awaitText("#add output", "Added ENTER-1: <b>Salt</b> &amp; pepper, 4.50");

        assertThat(lookUp("click-1")).startsWith("CLICK-1: <b>Salt</b> &amp; pepper, 4.50\n");
        assertThat(browser.run(
                        "return performance.getEntriesByName(arguments[0]).length", sample.url() + "/api/products"))
                .isEqualTo(2L);

        fillInProduct("click-1");
        browser.click("#add button");
        eventually(() -> assertThat(browser.text("#add output")).contains("already has this SKU"));
    }

    @Test
    void onAPhoneTheChartKeepsItsCaptionsAndSitsBesideItsButtons() {
        browser.resize(360, 640);
        flood("on", 20);

        assertThat(browser.texts("#chart .caption")).endsWith("Guard on");
        assertThat(browser.box("#chart .caption:last-of-type", "right")).isLessThan(browser.box("#chart", "right"));
        assertThat(browser.box("#flood button", "top") - browser.box("#chart", "bottom"))
                .isBetween(0.0, 30.0);
        assertThat(browser.run("const page = document.documentElement; return page.scrollWidth - page.clientWidth"))
                .isEqualTo(0L);
    }

    @Test
    void cachedMissIsNotCreditedToTheFilter() {
        sample.guard().add("GONE-1"); // Now it passes, like a false positive.

        assertThat(lookUp("gone-1")).startsWith("No product has this SKU.\nAnswered by a query.");
        assertThat(lookUp("gone-1")).startsWith("No product has this SKU.\nAnswered by the cache.");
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
