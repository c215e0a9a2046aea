package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.Limit;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.Repository;

class JpaInferenceTest {

    @Entity(name = "Product")
    static class Product {
        @Id
        @GeneratedValue
        Long id;

        String sku = "Ab-1";
        String barCode = "Bc-1";
        String name = "Anvil";
        boolean active = true;
    }

    @Entity(name = "Coupon")
    static class Coupon {
        @Id
        Long pk = 1L;

        String id = "summer";
    }

    interface Coupons extends JpaRepository<Coupon, Long> {
        @BloomGuarded
        Optional<Coupon> findById(String id);

        @Override
        @BloomGuarded
        boolean existsById(Long pk);
    }

    static class Catalog {
        private final Products products;

        Catalog(Products products) {
            this.products = products;
        }

        @Cacheable("names")
        @BloomGuarded(entity = Product.class, attribute = "barCode")
        public String nameOf(String barCode) {
            return products.findAll().stream()
                    .filter(product -> product.barCode.equals(barCode))
                    .map(product -> product.name)
                    .findFirst()
                    .orElse(null);
        }

        @BloomGuarded(entity = Product.class)
        public boolean has(long id) {
            return products.findAll().stream().anyMatch(product -> product.id == id);
        }
    }

    @EnableCaching
    static class Caching {
        @Bean
        CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }
    }

    record Named(String name) {}

    @NoRepositoryBean
    interface Lookups<T, I> extends Repository<T, I> {
        @BloomGuarded
        boolean existsById(I id);
    }

    interface OtherProducts extends Lookups<Product, Long> {
        @BloomGuarded
        Optional<Product> findBySkuIgnoreCase(String sku);
    }

    interface Products extends JpaRepository<Product, Long> {
        @Override
        @BloomGuarded
        Optional<Product> findById(Long id);

        @Override
        @BloomGuarded
        List<Product> findAllById(Iterable<Long> ids);

        @BloomGuarded
        Optional<Product> findBySku(String sku);

        @BloomGuarded
        List<Product> findBySkuIn(Collection<String> skus);

        @BloomGuarded
        Product findBySkuAndActiveTrue(String sku);

        @BloomGuarded
        List<Product> findByActiveAndNameLikeAndSku(boolean active, String name, String sku);

        @BloomGuarded
        long countBySku(String sku);

        @BloomGuarded
        boolean existsBySku(String sku);

        @BloomGuarded
        List<Product> findTop3BySkuOrderByNameDesc(String sku);

        @BloomGuarded
        Page<Product> findBySku(String sku, Pageable page);

        @BloomGuarded
        List<Product> readBySku(Limit limit, String sku);

        @BloomGuarded
        <T> Optional<T> findBySku(String sku, Class<T> projection);

        @BloomGuarded(key = "#barCode")
        Optional<Product> findByNameAndBarCode(String name, String barCode);

        @BloomGuarded("names")
        @Query("select p from Product p where p.name = ?1 and p.active")
        Optional<Product> onSale(String name);

        @BloomGuarded("names")
        Optional<Product> findByNameIgnoreCase(String name);
    }

    private static JpaApp app;
    private static Products products;
    private static OtherProducts others;
    private static long id;

    @BeforeAll
    static void start() {
        List<Class<?>> types = new ArrayList<>(JpaApp.nestedIn(JpaInferenceTest.class));
        types.addAll(List.of(Catalog.class, Caching.class));
        app = JpaApp.start(types, "bloom-guard.guards.names.entity=product", "bloom-guard.guards.names.attribute=name");
        products = app.bean(Products.class);
        others = app.bean(OtherProducts.class);
        id = products.save(new Product()).id;
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void guardsAreNamedForEntityAndAttribute() {
        assertThat(app.bean(BloomGuards.class).all())
                .extracting(BloomGuard::name)
                .containsExactlyInAnyOrder(
                        "product-id", "product-sku", "product-bar-code", "names", "coupon-id", "coupon-pk");
    }

    @Test
    void lookupsById() {
        assertThat(products.findById(id)).isPresent();
        assertThat(others.existsById(id)).isTrue();
        assertThat(products.findAllById(List.of(-1L, id))).hasSize(1);

        assertThat(app.withoutSql(() -> products.findById(-1L))).isEmpty();
        assertThat(app.withoutSql(() -> others.existsById(-1L))).isFalse();
        assertThat(app.withoutSql(() -> products.findAllById(List.of(-1L, -2L))))
                .isEmpty();
    }

    @Test
    void findByIdWithAnotherTypeThanTheIdsGuardsTheAttributeOfThatName() {
        Coupons coupons = app.bean(Coupons.class);
        coupons.save(new Coupon());

        assertThat(coupons.findById("summer")).isPresent();
        assertThat(coupons.existsById(1L)).isTrue();
        assertThat(app.withoutSql(() -> coupons.findById("1"))).isEmpty();
        assertThat(app.withoutSql(() -> coupons.existsById(2L))).isFalse();
    }

    @Test
    void aServiceMethodThatNamesItsEntityKeepsAbsentKeysOutOfItsCache() {
        Catalog catalog = app.bean(Catalog.class);

        assertThat(catalog.nameOf("Bc-1")).isEqualTo("Anvil");
        assertThat(catalog.has(id)).isTrue();
        assertThat(app.withoutSql(() -> catalog.nameOf("absent"))).isNull();
        assertThat(app.withoutSql(() -> catalog.has(-1))).isFalse();
        assertThat(app.bean(CacheManager.class).getCache("names").getNativeCache())
                .isEqualTo(Map.of("Bc-1", "Anvil"));
    }

    @Test
    void derivedQueriesFindWhatExists() {
        assertThat(products.findBySku("Ab-1")).isPresent();
        assertThat(products.findBySkuIn(List.of("no", "Ab-1"))).hasSize(1);
        assertThat(products.findBySkuAndActiveTrue("Ab-1")).isNotNull();
        assertThat(products.findByActiveAndNameLikeAndSku(true, "A%", "Ab-1")).hasSize(1);
        assertThat(products.countBySku("Ab-1")).isOne();
        assertThat(products.existsBySku("Ab-1")).isTrue();
        assertThat(products.findTop3BySkuOrderByNameDesc("Ab-1")).hasSize(1);
        assertThat(products.findBySku("Ab-1", PageRequest.of(0, 5))).hasSize(1);
        assertThat(products.readBySku(Limit.of(1), "Ab-1")).hasSize(1);
        assertThat(products.findBySku("Ab-1", Named.class)).contains(new Named("Anvil"));
        assertThat(products.findByNameAndBarCode("Anvil", "Bc-1")).isPresent();
    }

    @Test
    void derivedQueriesRejectWhatDoesNot() {
        app.withoutSql(() -> {
            assertThat(products.findBySku("no")).isEmpty();
            assertThat(products.findBySkuIn(List.of("no", "nor"))).isEmpty();
            assertThat(products.findBySkuAndActiveTrue("no")).isNull();
            assertThat(products.findByActiveAndNameLikeAndSku(true, "A%", "no")).isEmpty();
            assertThat(products.countBySku("no")).isZero();
            assertThat(products.existsBySku("no")).isFalse();
            assertThat(products.findTop3BySkuOrderByNameDesc("no")).isEmpty();
            assertThat(products.findBySku("no", PageRequest.of(0, 5))).isEmpty();
            assertThat(products.readBySku(Limit.of(1), "no")).isEmpty();
            assertThat(products.findBySku("no", Named.class)).isEmpty();
            assertThat(products.findByNameAndBarCode("Anvil", "no")).isEmpty();
            return null;
        });
    }

    @Test
    void oneGuardServesMethodsThatIgnoreCaseAndMethodsThatDoNot() {
        assertThat(others.findBySkuIgnoreCase("aB-1")).isPresent();
        assertThat(products.findBySku("aB-1")).isEmpty();
        assertThat(app.withoutSql(() -> others.findBySkuIgnoreCase("no"))).isEmpty();
    }

    @Test
    void aNamedGuardLearnsItsEntityAndAttribute() {
        assertThat(products.onSale("Anvil")).isPresent();
        assertThat(products.findByNameIgnoreCase("ANVIL")).isPresent();
        assertThat(app.withoutSql(() -> products.onSale("Tongs"))).isEmpty();
    }

    @Test
    void aNullArgumentFindsRowsWithoutTheKey() {
        Product bare = new Product();
        bare.sku = null;
        bare.name = bare.barCode = "bare";
        products.save(bare);

        assertThat(products.findBySku(null)).isPresent();
        assertThat(app.guard("product-sku").status().rejecting()).isTrue();
    }
}
