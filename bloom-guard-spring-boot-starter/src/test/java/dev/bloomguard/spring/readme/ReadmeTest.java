package dev.bloomguard.spring.readme;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.GuardStatus;
import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.redis.RedisBloomFilters;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Runs the README and the getting-started page, whose Java stands in this file word for word, and checks the manual's links. */
class ReadmeTest {

    private static final Path ROOT = Path.of("..");
    private static final String README = "README.md";
    private static final String GETTING_STARTED = "docs/getting-started.md";

    @Entity(name = "Product")
    static class Product {
        @Id
        @GeneratedValue
        Long id;

        String sku = "A-1";
    }

    interface Products extends JpaRepository<Product, Long> {
        @BloomGuarded
        Optional<Product> findBySku(String sku);
    }

    static class Catalogue {
        private final Products products;

        Catalogue(Products products) {
            this.products = products;
        }

        @Cacheable("products")
        @BloomGuarded(entity = Product.class, attribute = "sku")
        public Optional<Long> idOf(String sku) {
            return products.findBySku(sku).map(product -> product.id);
        }
    }

    static class Links {
        private final JdbcClient jdbc;

        Links(JdbcClient jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded(table = "link", column = "code")
        public Optional<String> urlOf(String code) {
            return jdbc.sql("select url from link where code = ?")
                    .param(code)
                    .query(String.class)
                    .optional();
        }
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(considerNestedRepositories = true)
    @EnableCaching
    @Import({Catalogue.class, Links.class})
    static class Application {}

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void bothGuardsFindNewRowsAndRejectAbsentKeys(CapturedOutput log) throws IOException {
        Database database = Postgres.shared().newDatabase();
        JdbcClient console =
                JdbcClient.create(new DriverManagerDataSource(database.url(), database.user(), database.password()));
        console.sql("create table link (code text primary key, url text)").update();
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .run(
                        "--spring.datasource.url=" + database.url(),
                        "--spring.datasource.username=" + database.user(),
                        "--spring.datasource.password=" + database.password(),
                        "--spring.cache.type=simple",
                        "--spring.jpa.hibernate.ddl-auto=update",
                        "--bloom-guard.defaults.audit.one-in=0")) {
            Products products = context.getBean(Products.class);
            products.save(new Product());
            assertThat(products.findBySku("A-1")).isPresent();
            assertThat(products.findBySku("A-2")).isEmpty();

            Catalogue catalogue = context.getBean(Catalogue.class);
            assertThat(catalogue.idOf("A-1")).isPresent();
            assertThat(catalogue.idOf("A-3")).isEmpty();
            assertThat(context.getBean(CacheManager.class).getCache("products").get("A-3"))
                    .isNull();

            Links links = context.getBean(Links.class);
            console.sql("insert into link values ('a', 'first')").update();
            assertThat(links.urlOf("a")).hasValue("first");
            assertThat(links.urlOf("b")).isEmpty();

            BloomGuards guards = context.getBean(BloomGuards.class);
            GuardStatus status = guards.get("product-sku").status();
            long stopped = status.confirmed() + status.rejected(); // grows with each absent key that was stopped
            boolean protecting = status.rejecting(); // if false, status.reason() says why
            assertThat(stopped).isEqualTo(2);
            assertThat(protecting).isTrue();
            assertThat(guards.get("link-code").status().confirmed()).isEqualTo(1);

            for (String line : snippets(GETTING_STARTED, "text").get(0).lines().toList()) {
                assertThat(log.getAll()).containsPattern(Pattern.quote(line).replace("…", "\\E.+\\Q"));
            }
        }
    }

    @Test
    void filterInMemoryKnowsItsKey() {
        BloomFilter seen = BloomFilter.scalable(10_000, 0.001);
        boolean isNew = seen.add("https://example.com/");
        boolean maybe = seen.mightContain("https://example.com/");
        BloomFilter lastHour = BloomFilter.expiring(1_000_000, 0.001, Duration.ofHours(1));
        assertThat(List.of(isNew, maybe, lastHour.add("https://example.com/"))).containsOnly(true);
    }

    @Test
    void filterInRedisTellsNewKeys() {
        try (RedisServer redis = RedisServer.start()) {
            Config config = new Config();
            config.useSingleServer().setAddress(redis.address());
            RedissonClient redisson = Redisson.create(config);
            try {
                BloomFilter shared = RedisBloomFilters.bitmap(redisson, "urls", 1_000_000_000L, 0.0001);
                boolean[] areNew = shared.addAll(List.of("https://example.com/a", "https://example.com/b"));
                assertThat(areNew).containsExactly(true, true);
            } finally {
                redisson.shutdown();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {README, GETTING_STARTED})
    void javaSnippetsAreTheCodeInThisFile(String page) throws IOException {
        String source =
                Files.readString(Path.of("src/test/java", getClass().getName().replace('.', '/') + ".java"));
        assertThat(snippets(page, "java"))
                .isNotEmpty()
                .allMatch(snippet -> squeeze(source).contains(squeeze(snippet)));
    }

    @ParameterizedTest
    @ValueSource(strings = {README, GETTING_STARTED})
    void dependencyIsTheConsumersInThisVersion(String page) throws IOException {
        String version = Pattern.compile("<version>(.*?)</version>")
                .matcher(Files.readString(ROOT.resolve("pom.xml")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        String consumer = Files.readString(ROOT.resolve("consumer/jpa/pom.xml"));
        assertThat(squeeze(consumer.replace("${bloom-guard.version}", version)))
                .contains(squeeze(snippets(page, "xml").get(0)));
    }

    @Test
    void commandsAreScripts() throws IOException {
        assertThat(snippets(README, "sh")
                        .get(0)
                        .lines()
                        .map(line -> ROOT.resolve(line.substring(0, line.indexOf(' ')))))
                .hasSize(2)
                .allMatch(Files::isExecutable);
    }

    @Test
    void linksLeadToFilesAndHeadings() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(ROOT.resolve(README), ROOT.resolve("CHANGELOG.md")));
        try (Stream<Path> manual = Files.list(ROOT.resolve("docs"))) {
            manual.filter(Files::isRegularFile).forEach(pages::add);
        }
        for (Path page : pages) {
            Matcher link =
                    Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)").matcher(Files.readString(page));
            while (link.find()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).as("a link in %s", page).exists();
                if (link.group(2) != null) {
                    assertThat(anchors(target)).as("a link in %s", page).contains(link.group(2));
                }
            }
        }
    }

    private static List<String> anchors(Path page) throws IOException {
        return Pattern.compile("(?m)^#+ (.*)")
                .matcher(Files.readString(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<String> snippets(String page, String language) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Files.readString(ROOT.resolve(page)))
                .results()
                .map(block -> block.group(1).strip())
                .toList();
    }

    private static String squeeze(String code) {
        return code.replaceAll("\\s", "");
    }
}
