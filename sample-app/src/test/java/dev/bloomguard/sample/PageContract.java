package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardMode;
import dev.bloomguard.testservers.Database;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.openqa.selenium.Keys;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.util.TestSocketUtils;

/** What the page does under every profile. A subclass starts the sample. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PageContract {
    private static final String LATEST_FLOOD = "#floods tr:first-child td";
    private static final String BLANK = "–";
    /** It leaves the recheck room for every rejected key. */
    private static final Duration PAUSE_OF_OTHERS = Duration.ofMillis(3);

    Browser browser;
    Instance sample;
    private Supplier<Instance> starter;

    final void start(Database database, String... profile) {
        browser = Browser.shared();
        Stream<String> common = Stream.of(
                "server.port=" + TestSocketUtils.findAvailableTcpPort(),
                "sample.products=1000",
                // The recheck stays on, but neither the audit nor a false positive turns a rejection into a query.
                "bloom-guard.defaults.audit.one-in=1000000000",
                "bloom-guard.defaults.error-rate=0.000001");
        String[] settings = Stream.concat(common, Stream.of(profile)).toArray(String[]::new);
        starter = () -> Instance.on(database, settings);
        sample = starter.get();
        browser.open(sample.url());
    }

    @AfterAll
    void stop() {
        if (sample != null) {
            browser.open("about:blank");
            sample.close();
        }
    }

    @BeforeEach
    void resetPage() {
        if (sample.guard().status().careful()) {
            sample.guard().trustAgain().join();
        }
        browser.resize(1200, 1000);
        awaitText("#state", "Rejecting");
    }

    @Test
    void lookupSaysWhatAnsweredItWhileOthersFloodTheSample() {
        whileOthersLookUp(() -> {
            assertThat(lookUp("sku-42")).startsWith("SKU-42: Product 42, 42.99\nAnswered by a query.");
            assertThat(lookUp("sku-42")).startsWith("SKU-42: Product 42, 42.99\nAnswered by the cache.");
            // Redis may be too slow to vouch for the filter now and then, and the database then confirms.
            eventually(
                    () -> assertThat(lookUp("none-1")).startsWith("No product has this SKU.\nAnswered by the filter."));
        });
    }

    @Test
    void rowWrittenAroundTheGuardIsCaughtAndFoundAndThenTheFilterIsTrustedAgain() {
        assertThat(browser.isEnabled("#trust button")).isFalse();

        // Under Redis the others earn the guard a lease. A lone lookup would be confirmed whenever Redis is slow.
        whileOthersLookUp(this::writeAroundUntilCaught);

        awaitText("#state", "Careful");
        whileOthersLookUp(() -> eventually(() -> assertThat(lookUp("none-2")).contains("Answered by a confirmation.")));
        assertThat(writeAround()).hasSize(2).endsWith("Found at once, by a query.");

        browser.click("#trust button");
        awaitText("#trust output", "The guard rebuilt its filter and went back to trusting it.");
        awaitText("#state", "Rejecting");
        eventually(() -> assertThat(lookUp("none-3")).contains("Answered by the filter."));
    }

    @Test
    void floodsReachTheDatabaseOnlyWithTheGuardOffAndSurviveAReloadAndASecondTab() {
        List<String> off = flood("off", 500);
        startFlood("on", 500, 1);
        browser.reload();
        List<String> on = awaitEndOfFlood();

        assertThat(number(off.get(2))).isPositive().isGreaterThanOrEqualTo(number(off.get(1)));
        assertThat(on.get(0)).isEqualTo("on");
        assertThat(number(on.get(2))).isLessThan(number(on.get(1)) / 4);
        assertThat(browser.texts("#floods tr:nth-child(2) td")).isEqualTo(off);
        List<String> table = browser.texts("#floods td");
        browser.inSecondTab(sample.url(), () -> {
            eventually(() -> assertThat(browser.texts("#floods td")).isEqualTo(table));
            assertThat(browser.texts("#chart .caption")).endsWith("Guard off", "Guard on");
            assertThat(browser.box("#chart polyline.queries", "height")).isPositive();
        });
    }

    @Test
    void stoppedServerBlanksThePageAndARestartKeepsEveryFlood() {
        startFlood("on", 6_000, 60);
        eventually(() -> assertThat(browser.text("#lookup-rate")).isNotIn("0", BLANK));
        List<String> earlier = browser.texts("#floods tr:not(:first-child) td");

        sample.close();
        try {
            awaitBlankPage();
            assertThat(browser.texts(LATEST_FLOOD)).endsWith("unknown");
            assertThat(lookUp("SKU-1")).isEqualTo("The application does not answer. Is it running?");
        } finally {
            sample = starter.get();
        }

        awaitText("#state", "Rejecting");
        assertThat(browser.text("#find output")).isEmpty();
        List<String> cutShort = browser.texts(LATEST_FLOOD);
        assertThat(cutShort).endsWith("cut short: the server stopped");
        assertThat(number(cutShort.get(1))).isBetween(1L, 5_999L);

        flood("off", 1);
        browser.reload();
        eventually(() -> assertThat(browser.texts("#floods tr:nth-child(2) td")).isEqualTo(cutShort));
        assertThat(browser.texts("#floods tr:nth-child(n+3) td")).isEqualTo(earlier);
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
    void screenReaderHearsOnlyChanges() {
        browser.run("""
                window.heard = {};
                for (const region of document.querySelectorAll("[aria-live], output")) {
                  const first = region.textContent;
                  new MutationObserver(() => (heard[region.id] ??= [first]).push(region.textContent))
                      .observe(region, {childList: true, characterData: true, subtree: true});
                }""");
        // A changing figure proves that the page has redrawn itself.
        for (int redraws = 0; redraws < 2; redraws++) {
            String before = browser.text("#rejected") + browser.text("#confirmed");
            sample.get("/api/products/NONE-4");
            eventually(() -> assertThat(browser.text("#rejected") + browser.text("#confirmed"))
                    .isNotEqualTo(before));
        }

        sample.guard().mode(GuardMode.OFF);
        try {
            awaitText("#state", "Open");
            assertThat(browser.text("#reason")).isEqualTo("Every lookup passes. Reason: the mode is off");
            assertThat(browser.run("return Object.keys(heard).sort()")).isEqualTo(List.of("reason", "state"));
            assertThat(browser.run(
                            "return Object.values(heard).flatMap(all => all.filter((it, n) => it === all[n - 1]))"))
                    .as("what was said twice in a row")
                    .isEqualTo(List.of());
        } finally {
            sample.guard().mode(GuardMode.ENFORCE);
        }
    }

    final void writeAroundUntilCaught() {
        // If Redis is slow just then, the guard asks the database, and so has nothing to catch.
        List<String> story = Stream.generate(this::writeAround)
                .limit(10)
                .filter(told -> !told.contains("Found at once, by a query."))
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

    private List<String> writeAround() {
        submit("#around");
        return browser.texts("#story li");
    }

    final String lookUp(String sku) {
        browser.fill("#find [name=sku]", sku);
        submit("#find");
        return browser.text("#find output");
    }

    /** Returns the cells of a flood of one second. */
    final List<String> flood(String guard, int keys) {
        startFlood(guard, keys, 1);
        return awaitEndOfFlood();
    }

    private void startFlood(String guard, int keys, int seconds) {
        int rows = browser.texts("#floods tr").size();
        browser.fill("#flood [name=keys]", String.valueOf(keys));
        browser.fill("#flood [name=seconds]", String.valueOf(seconds));
        browser.click("#flood [value=" + guard + "]");
        eventually(() -> assertThat(browser.texts("#floods tr")).hasSize(rows + 1));
    }

    private List<String> awaitEndOfFlood() {
        eventually(() -> assertThat(browser.text("#floods tr:first-child[data-stage=DONE]"))
                .isNotEmpty());
        return browser.texts(LATEST_FLOOD);
    }

    /** Keeps every total moving: rejections, queries and hits in the cache. */
    private void whileOthersLookUp(Runnable work) {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> others = CompletableFuture.runAsync(
                () -> {
                    for (int n = 0; !done.get(); n++) {
                        sample.get("/api/products/OTHER-" + n);
                        sample.get("/api/products/SKU-1");
                        sample.post("/api/products", Map.of("sku", "SKU-1", "name", "Taken", "price", 1));
                        LockSupport.parkNanos(PAUSE_OF_OTHERS.toNanos());
                    }
                },
                task -> new Thread(task).start());
        try {
            work.run();
        } finally {
            done.set(true);
            others.join();
        }
    }

    private void fillInProduct(String sku) {
        browser.fill("#add [name=sku]", sku);
        browser.fill("#add [name=name]", "<b>Salt</b> &amp; pepper");
        browser.fill("#add [name=price]", "4.5");
    }

    private void submit(String form) {
        browser.click(form + " button");
        eventually(() -> assertThat(browser.texts(form + ".busy")).isEmpty());
    }

    private void awaitBlankPage() {
        awaitText("#state", "Unknown");
        assertThat(browser.texts("dd, .legend b")).containsOnly(BLANK);
        assertThat(browser.texts("#chart *")).containsExactly("No answer from the application");
    }

    final void awaitText(String selector, String text) {
        eventually(() -> assertThat(browser.text(selector)).isEqualTo(text));
    }

    static long number(String cell) {
        return Long.parseLong(cell.replace(",", ""));
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(Instance.PATIENCE)
                .untilAsserted(check);
    }
}
