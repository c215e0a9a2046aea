package dev.bloomguard.compatibility;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;

/**
 * A Spring application with Actuator, Redis, an inferred guard and three databases. A JVM runs one at a time, so that a
 * task finds its beans with {@link #bean}.
 */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableJpaRepositories(considerNestedRepositories = true)
class Shop {

    private static volatile ConfigurableApplicationContext running;

    static void start(List<String> properties) {
        running = new SpringApplicationBuilder(Shop.class)
                .properties(
                        "spring.main.banner-mode=off",
                        "spring.jpa.open-in-view=false",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "management.endpoints.web.exposure.include=health,bloomguard",
                        "management.endpoint.bloomguard.access=unrestricted",
                        "management.endpoint.health.show-details=always")
                .properties(properties.toArray(String[]::new))
                .run();
    }

    static void stop() {
        if (running != null) {
            running.close();
            running = null;
        }
    }

    static <T> T bean(Class<T> type) {
        return running.getBean(type);
    }

    static BloomGuard guard(String name) {
        return bean(BloomGuards.class).get(name);
    }

    static DataSource dataSource(String name) {
        return running.getBean(name, DataSource.class);
    }

    static String actuatorUrl() {
        return "http://127.0.0.1:" + running.getEnvironment().getProperty("local.server.port") + "/actuator";
    }

    @Bean
    @Primary
    @ConfigurationProperties("shop.postgres")
    HikariDataSource postgres() {
        return new HikariDataSource();
    }

    @Bean
    @ConfigurationProperties("shop.mariadb")
    HikariDataSource mariadb() {
        return new HikariDataSource();
    }

    @Bean
    @ConfigurationProperties("shop.h2")
    HikariDataSource h2() {
        return new HikariDataSource();
    }

    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson(@Value("${shop.redis}") String address) {
        return RedisClients.connect(address);
    }

    @Entity(name = "Product")
    static class Product {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        String sku;

        Product() {}

        Product(String sku) {
            this.sku = sku;
        }
    }

    interface Products extends JpaRepository<Product, Long> {
        @BloomGuarded
        Optional<Product> findBySku(String sku);
    }
}
