package dev.bloomguard.sample;

import dev.bloomguard.testservers.Programs;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** Headless Chromium. It reads through scripts, which see in one step what the page redraws several times a second. */
final class Browser {
    private static Browser shared;

    private final ChromeDriver driver;

    private Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium").toFile())
                .addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox"); // Chromium does not start as root without it.
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.require("chromedriver").toFile())
                        .build(),
                options);
    }

    /** One browser serves all the tests in this JVM. */
    static synchronized Browser shared() {
        if (shared == null) {
            shared = new Browser();
            Runtime.getRuntime().addShutdownHook(new Thread(shared.driver::quit));
        }
        return shared;
    }

    void open(String url) {
        driver.get(url);
    }

    void reload() {
        driver.navigate().refresh();
    }

    void inSecondTab(String url, Runnable work) {
        String first = driver.getWindowHandle();
        driver.switchTo().newWindow(WindowType.TAB).get(url);
        try {
            work.run();
        } finally {
            driver.close();
            driver.switchTo().window(first);
        }
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    String text(String selector) {
        return (String) run("return document.querySelector(arguments[0])?.textContent ?? ''", selector);
    }

    @SuppressWarnings("unchecked")
    List<String> texts(String selector) {
        return (List<String>)
                run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector);
    }

    /** One side or size of the first match, such as {@code top} or {@code height}, in pixels. */
    double box(String selector, String measure) {
        String script = "return document.querySelector(arguments[0]).getBoundingClientRect()[arguments[1]]";
        return ((Number) run(script, selector, measure)).doubleValue();
    }

    boolean isEnabled(String selector) {
        return find(selector).isEnabled();
    }

    void fill(String selector, String text) {
        run("document.querySelector(arguments[0]).value = arguments[1]", selector, text);
    }

    void press(String selector, Keys... keys) {
        find(selector).sendKeys(keys);
    }

    void click(String selector) {
        find(selector).click();
    }

    /** The pause gives a quick server the time to answer the first click before the second. */
    void doubleClick(String selector, int pauseMillis) {
        new Actions(driver).click(find(selector)).pause(pauseMillis).click().perform();
    }

    private WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }
}
