package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardMode;
import dev.bloomguard.sample.demo.QueryCounter;
import dev.bloomguard.sample.demo.QueryCounter.Counts;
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
import org.springframework.test.util.TestSocketUtils;

/** What the page does under every sharing. A subclass starts the sample. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PageContract {
    private static final String LATEST_FLOOD = "#floods tr:first-child td";
    static final String BLANK = "–";
    /** It leaves the recheck room for every rejected key. */
    private static final Duration PAUSE_OF_OTHERS = Duration.ofMillis(3);

    Browser browser;
    Instance sample;
    private Supplier<Instance> starter;

    /** The sharing that the page should show. */
    abstract String sharing();

    /** What answers a lookup of an absent SKU, in the page's words. */
    abstract String rejecter();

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
        assertThat(browser.text("#sharing")).isEqualTo(sharing());
    }

    @Test
    void lookupSaysWhatAnsweredItWhileOthersFloodTheSample() {
        whileOthersLookUp(() -> {
            assertThat(lookUp("sku-42")).startsWith("SKU-42: Product 42, 42.99\nAnswered by a query.");
            assertThat(lookUp("sku-42")).startsWith("SKU-42: Product 42, 42.99\nAnswered by the cache.");
            // Redis may be too slow to vouch for the filter now and then, and the database then confirms.
            eventually(() -> assertThat(lookUp("none-1"))
                    .startsWith("No product has this SKU.\nAnswered by " + rejecter() + "."));
        });
    }

    @Test
    void rejectedLookupIsNoQueryThoughTheGuardSendsAStatementOfItsOwn() {
        Counts before = sample.bean(QueryCounter.class).counts();

        assertThat(lookUp("none-5")).startsWith("No product has this SKU.").doesNotContain("by a query");

        eventually(() -> assertThat(sample.bean(QueryCounter.class).counts().guardStatements())
                .isGreaterThan(before.guardStatements()));
        Counts after = sample.bean(QueryCounter.class).counts();
        assertThat(after.queries() - after.guardStatements()).isEqualTo(before.queries() - before.guardStatements());
    }

    @Test
    void floodsReachTheDatabaseOnlyWithTheGuardOffAndSurviveAReloadAndASecondTab() {
        List<String> off = flood("off", 500);
        startFlood("on", 500, 1);
        browser.reload();
        List<String> on = awaitEndOfFlood();

        assertThat(number(off.get(2))).isPositive().isGreaterThanOrEqualTo(number(off.get(1)));
        assertThat(on.get(0)).isEqualTo("on");
        assertThat(browser.texts("#floods tr:nth-child(2) td")).isEqualTo(off);
        List<String> table = browser.texts("#floods td");
        browser.inSecondTab(sample.url(), () -> {
            eventually(() -> assertThat(browser.texts("#floods td")).isEqualTo(table));
            assertThat(browser.texts("#chart .caption")).endsWith("Guard off", "Guard on");
            assertThat(browser.box("#chart polyline.queries", "height")).isPositive();
        });

        List<String> whole = isWhole(on) ? on : wholeGuardedFlood();
        assertThat(number(whole.get(2))).as("the application's queries").isLessThan(500 / 4);
        assertThat(number(whole.get(2)) + number(whole.get(3))).isBetween(1L, mostStatementsFor(500));
        eventually(() ->
                assertThat(browser.box("#chart polyline.statements", "height")).isPositive());
    }

    @Test
    void stoppedServerBlanksThePageAndARestartKeepsEveryFlood() {
        startFlood("on", 6_000, 60);
        eventually(() -> assertThat(browser.text("#lookup-rate")).isNotIn("0", BLANK));
        // The sample keeps ten floods: this one, the next, and eight earlier ones.
        List<String> earlier = browser.texts("#floods tr:nth-child(n+2):nth-child(-n+9) td");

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

    /** The most statements of any kind that a guarded flood may cost. */
    long mostStatementsFor(long lookups) {
        return lookups / 4;
    }

    /** For a sharing under which anyone may write the table. */
    final void assertThatARowWrittenWithPlainSqlIsNeverMissed() {
        List<String> story = writeAround();

        assertThat(story).hasSize(2).endsWith("Found by a query. The row was never missed.");
        assertThat(browser.text("#around output")).isEmpty();
        assertThat(browser.box("#trust", "height")).isZero();
        assertThat(browser.text("#caught")).isEqualTo("0");

        fillInProduct(story.get(0).replaceAll("Wrote |\\.", ""));
        submit("#add");
        assertThat(browser.text("#add output")).contains("already has this SKU");
    }

    final List<String> writeAround() {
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

    /**
     * A flood's first wave may take the whole pool, and pass until the guard has a connection of its own. On a busy
     * machine little else fits into the flood's second, so only one that made all its 500 lookups is worth counting.
     */
    final List<String> wholeGuardedFlood() {
        return Stream.generate(() -> flood("on", 500))
                .limit(6)
                .filter(PageContract::isWhole)
                .findFirst()
                .orElseThrow();
    }

    private static boolean isWhole(List<String> flood) {
        return flood.get(flood.size() - 1).equals("done");
    }

    final void startFlood(String guard, int keys, int seconds) {
        int rows = browser.texts("#floods tr").size();
        browser.fill("#flood [name=keys]", String.valueOf(keys));
        browser.fill("#flood [name=seconds]", String.valueOf(seconds));
        browser.click("#flood [value=" + guard + "]");
        eventually(() -> assertThat(browser.texts("#floods tr")).hasSize(rows + 1));
    }

    final List<String> awaitEndOfFlood() {
        eventually(() -> assertThat(browser.text("#floods tr:first-child:not([data-stage=RUNNING])"))
                .isNotEmpty());
        assertThat(browser.texts("#floods tr:first-child[data-stage=DONE]"))
                .as(browser.text("#floods"))
                .hasSize(1);
        return browser.texts(LATEST_FLOOD);
    }

    /** Keeps every total moving: rejections, queries and hits in the cache. */
    final void whileOthersLookUp(Runnable work) {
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

    final void fillInProduct(String sku) {
        browser.fill("#add [name=sku]", sku);
        browser.fill("#add [name=name]", "<b>Salt</b> &amp; pepper");
        browser.fill("#add [name=price]", "4.5");
    }

    final void submit(String form) {
        browser.click(form + " button");
        eventually(() -> assertThat(browser.texts(form + ".busy")).isEmpty());
    }

    final void awaitBlankPage() {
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

    static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(Instance.PATIENCE)
                .untilAsserted(check);
    }
}
