package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardMode;
import dev.bloomguard.testservers.Programs;
import java.util.List;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The page, in headless Chromium. */
class PageTest {
    private static ChromeDriver browser;

    private final Instance sample = Instance.shared();

    @BeforeAll
    static void startBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium").toFile())
                .addArguments(
                        "--headless", "--window-size=1200,900", "--disable-gpu", "--disable-quic", "--no-first-run")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox"); // Chromium does not start as root without it.
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.require("chromedriver").toFile())
                        .build(),
                options);
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    @BeforeEach
    void openPage() {
        browser.get(sample.url());
        eventually(() -> assertThat(text("#state")).isEqualTo("Rejecting"));
    }

    @Test
    void addsAndFindsAProductAndItsNameStaysText() {
        type("#find [name=sku]", "page-1");
        click("#find button");
        eventually(() -> assertThat(text("#find output")).isEqualTo("No product has this SKU."));

        type("#add [name=sku]", "page-1");
        type("#add [name=name]", "<b>Salt</b> &amp; pepper");
        type("#add [name=price]", "4.5");
        click("#add button");
        eventually(() -> assertThat(text("#add output")).isEqualTo("Added PAGE-1: <b>Salt</b> &amp; pepper, 4.50"));

        click("#find button");
        eventually(() -> assertThat(text("#find output")).isEqualTo("PAGE-1: <b>Salt</b> &amp; pepper, 4.50"));

        click("#add button");
        eventually(() -> assertThat(text("#add output")).contains("already has this SKU"));
    }

    @Test
    void floodReachesTheDatabaseOnlyWithTheGuardOff() {
        type("#flood [name=keys]", "2000");
        type("#flood [name=seconds]", "2");

        Flood off = flood("off");
        Flood on = flood("on");

        assertThat(off.queries()).isPositive().isEqualTo(off.lookups());
        assertThat(on.queries()).isLessThan(on.lookups() / 10);
        assertThat(text("#state")).isEqualTo("Rejecting");
        assertThat(height("#chart polyline.lookups")).isGreaterThan(50);
        assertThat(height("#chart polyline.queries")).isPositive();
    }

    @Test
    void saysWhyTheGuardIsOpen() {
        sample.guard().mode(GuardMode.OFF);
        try {
            eventually(() -> assertThat(text("#state")).isEqualTo("Open"));
            assertThat(text("#reason")).endsWith(sample.guard().status().reason());
        } finally {
            sample.guard().mode(GuardMode.ENFORCE);
        }
    }

    @Test
    void loadsNothingFromElsewhere() {
        List<?> loaded =
                (List<?>) browser.executeScript("return performance.getEntriesByType('resource').map(e => e.name)");

        assertThat(loaded)
                .isNotEmpty()
                .allSatisfy(url -> assertThat((String) url).startsWith(sample.url() + "/"));
    }

    private record Flood(long lookups, long queries) {}

    private Flood flood(String guard) {
        long number = sample.get("/api/demo").body().at("/flood/number").asLong() + 1;
        String row = "#flood-" + number + "[data-stage=DONE]";
        click("#flood [value=" + guard + "]");
        eventually(() -> assertThat(text(row)).startsWith(guard));
        String[] cells = text(row).replace(",", "").split("\t", -1);
        return new Flood(Long.parseLong(cells[1]), Long.parseLong(cells[2]));
    }

    // Scripts read in one step what the page redraws several times a second.
    private static String text(String selector) {
        return (String) browser.executeScript("return document.querySelector(arguments[0])?.innerText ?? ''", selector);
    }

    private static double height(String selector) {
        return ((Number)
                        browser.executeScript("return document.querySelector(arguments[0]).getBBox().height", selector))
                .doubleValue();
    }

    private static void type(String selector, String text) {
        WebElement input = browser.findElement(By.cssSelector(selector));
        input.clear();
        input.sendKeys(text);
    }

    private static void click(String selector) {
        browser.findElement(By.cssSelector(selector)).click();
    }

    private static void eventually(ThrowingRunnable check) {
        await().atMost(Instance.PATIENCE).untilAsserted(check);
    }
}
