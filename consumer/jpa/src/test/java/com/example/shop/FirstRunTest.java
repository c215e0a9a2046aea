package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;

class FirstRunTest {

    @Test
    void theStarterLeavesTheBootVersionToTheApplication() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("expected.boot.version"));
    }

    @Test
    void anEmbeddedDatabaseNeedsNoProperty() {
        try (Shop shop = new Shop(Shop.embedded().run())) {
            shop.products().save(new Product("kettle"));

            shop.assertRejects();
            shop.assertFinds("kettle");
        }
    }

    @Test
    void aBulkStatementIsNoticedAndAnEntitysOwnIsNot() {
        try (Shop shop = new Shop(Shop.embedded().run("--bloom-guard.defaults.audit.one-in=0"));
                EntityManager entities =
                        shop.context().getBean(EntityManagerFactory.class).createEntityManager()) {
            BloomGuard guard = shop.context().getBean(BloomGuards.class).get("product-sku");
            shop.products().save(new Product("kettle"));
            assertThat(guard.status().rejecting()).isTrue();

            entities.getTransaction().begin();
            entities.createQuery("update Product set sku = 'urn'").executeUpdate();
            assertThat(guard.status().rejecting()).isFalse();
            entities.getTransaction().commit();

            shop.assertFinds("urn");
        }
    }

    @Test
    void anExistingDatabaseNeedsOneProperty() {
        Database database = Postgres.shared().newDatabase();
        try (Shop unguarded = new Shop(Shop.on(database).run("--bloom-guard.enabled=false"))) {
            unguarded.products().save(new Product("old"));
        }
        try (Shop shop = new Shop(Shop.on(database).run("--bloom-guard.sharing=none"))) {
            Product product = shop.products().save(new Product("new"));
            shop.assertRejects();
            shop.assertFinds("old");
            shop.assertFinds("new");

            product.setSku("renamed");
            shop.products().save(product);
            shop.assertFinds("renamed");
        }
    }
}
