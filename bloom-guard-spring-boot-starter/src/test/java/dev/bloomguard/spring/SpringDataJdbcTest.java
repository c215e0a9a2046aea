package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.core.convert.converter.Converter;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.TypeFilter;
import org.springframework.data.annotation.Id;
import org.springframework.data.convert.WritingConverter;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.jdbc.repository.query.Query;
import org.springframework.data.relational.core.mapping.Column;
import org.springframework.data.relational.core.mapping.Embedded;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.relational.core.sql.LockMode;
import org.springframework.data.relational.repository.Lock;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.Repository;
import org.springframework.jdbc.core.JdbcTemplate;

/** Guards that are inferred from Spring Data JDBC. The applications in consumer/ test the other modules of Spring Data. */
class SpringDataJdbcTest {
    private static Class<?> repository = Orders.class;

    enum Kind {
        GIFT
    }

    record Sku(String text) {}

    record Address(String city) {}

    @Table("ORDER")
    record Order(
            @Id Long id,
            @Column("KEY") String code,
            String email,
            Sku sku,
            Kind kind,
            UUID token,
            @Embedded(onEmpty = Embedded.OnEmpty.USE_NULL) Address address) {}

    interface Orders extends CrudRepository<Order, Long> {
        @Override
        @BloomGuarded
        boolean existsById(Long id);

        @BloomGuarded
        boolean existsByCode(String code);

        @BloomGuarded
        @Lock(LockMode.PESSIMISTIC_WRITE)
        Optional<Order> findByCode(String code);

        @BloomGuarded
        boolean existsByEmailIgnoreCase(String email);

        @BloomGuarded
        boolean existsBySku(Sku sku);

        @BloomGuarded
        boolean existsByKind(Kind kind);

        @BloomGuarded
        boolean existsByToken(UUID token);
    }

    static class Shop {
        private final Orders orders;

        Shop(Orders orders) {
            this.orders = orders;
        }

        @BloomGuarded(value = "shop", entity = Order.class)
        public boolean has(String id) {
            return orders.existsById(Long.valueOf(id));
        }

        @BloomGuarded(entity = Order.class, attribute = "sku")
        public boolean sells(String text) {
            return orders.existsBySku(new Sku(text));
        }
    }

    @WritingConverter
    static class SkuWriter implements Converter<Sku, String> {
        @Override
        public String convert(Sku sku) {
            return "sku:" + sku.text();
        }
    }

    static class Chosen implements TypeFilter {
        @Override
        public boolean match(MetadataReader type, MetadataReaderFactory readers) {
            return type.getClassMetadata().getClassName().equals(repository.getName());
        }
    }

    @Configuration
    @EnableJdbcRepositories(
            considerNestedRepositories = true,
            includeFilters = @Filter(type = FilterType.CUSTOM, classes = Chosen.class))
    static class Repositories extends AbstractJdbcConfiguration {
        @Override
        protected List<?> userConverters() {
            return List.of(new SkuWriter());
        }

        @Override
        protected List<String> getMappingBasePackages() {
            return List.of();
        }
    }

    /** Nothing watches what Spring Data JDBC writes, so the guards must confirm under any sharing. */
    @ParameterizedTest
    @ValueSource(strings = {"auto", "none"})
    void eachKeyIsRejectedAndThenFoundAtOnce(String sharing) {
        try (var app = with(Orders.class, Shop.class)
                .set("bloom-guard.sharing=" + sharing)
                .start()) {
            Orders orders = app.getBean(Orders.class);
            UUID token = UUID.randomUUID();

            assertGuards(app, "order-id", () -> orders.existsById(7L), "(id) values (7)");
            assertGuards(app, "shop", () -> app.getBean(Shop.class).has("8"), "(id) values (8)");
            assertGuards(app, "order-code", () -> orders.existsByCode("a"), "(\"KEY\") values ('a')");
            assertGuards(app, "order-email", () -> orders.existsByEmailIgnoreCase("B"), "(email) values ('b')");
            assertGuards(app, "order-sku", () -> orders.existsBySku(new Sku("c")), "(sku) values ('sku:c')");
            assertThat(app.getBean(Shop.class).sells("c")).isTrue();
            assertGuards(app, "order-kind", () -> orders.existsByKind(Kind.GIFT), "(kind) values ('GIFT')");
            assertGuards(app, "order-token", () -> orders.existsByToken(token), "(token) values ('" + token + "')");
        }
    }

    @Test
    void aReadThatLocksPasses() {
        try (var app = with(Orders.class).start()) {
            assertThat(app.getBean(Orders.class).findByCode("absent")).isEmpty();

            assertThat(TestApp.guard(app, "order-code").status().open()).isOne();
            assertThat(TestApp.guard(app, "order-code").status().confirmed()).isZero();
        }
    }

    interface Declared extends Repository<Order, Long> {
        @BloomGuarded
        @Query("select true")
        boolean existsByCode(String code);
    }

    interface Nested extends Repository<Order, Long> {
        @BloomGuarded
        boolean existsByAddressCity(String city);
    }

    interface Misspelt extends Repository<Order, Long> {
        @BloomGuarded(entity = Order.class, attribute = "cod")
        boolean existsByCode(String code);
    }

    interface Defaulted extends Repository<Order, Long> {
        @BloomGuarded
        default boolean existsByCode(String code) {
            return true;
        }
    }

    @Table("#{'ORD' + 'ER'}")
    record Routed(@Id Long id) {}

    interface ByExpression extends Repository<Routed, Long> {
        @BloomGuarded
        boolean existsById(Long id);
    }

    static Stream<Arguments> unsafe() {
        return Stream.of(
                Arguments.of(Declared.class, "a @Query"),
                Arguments.of(Nested.class, "Order.address.city is not a single value"),
                Arguments.of(Misspelt.class, "Order has no attribute 'cod'. Use one of ["),
                Arguments.of(Defaulted.class, "a default method"),
                Arguments.of(ByExpression.class, "an expression chooses the table"));
    }

    @ParameterizedTest
    @MethodSource("unsafe")
    void whatCannotBeInferredFailsTheStartUp(Class<?> type, String cause) {
        assertThatThrownBy(() -> with(type).start())
                .hasStackTraceContaining("@BloomGuarded on " + type.getSimpleName() + ".")
                .hasStackTraceContaining(cause);
    }

    private static void assertGuards(
            ConfigurableApplicationContext app, String name, BooleanSupplier exists, String row) {
        BloomGuard guard = TestApp.guard(app, name);
        await().pollInSameThread().pollDelay(Duration.ZERO).untilAsserted(() -> {
            assertThat(exists.getAsBoolean()).isFalse();
            assertThat(guard.status().confirmed())
                    .as(name + ": " + guard.status().reason())
                    .isPositive();
        });
        app.getBean(JdbcTemplate.class).execute("insert into \"ORDER\" " + row);
        assertThat(exists.getAsBoolean()).as(name).isTrue();
    }

    private static TestApp with(Class<?> chosen, Class<?>... beans) {
        repository = chosen;
        return TestApp.of(Stream.concat(Stream.of(Repositories.class), Stream.of(beans))
                        .toArray(Class<?>[]::new))
                .with(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        JdbcTemplateAutoConfiguration.class)
                .set("spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID()
                        + ";INIT=create table if not exists \"ORDER\" (id bigint, \"KEY\" varchar(9), email varchar(9),"
                        + " sku varchar(9), kind varchar(9), token uuid, city varchar(9))");
    }
}
