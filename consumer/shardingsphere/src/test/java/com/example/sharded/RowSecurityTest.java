package com.example.sharded;

import static com.example.sharded.ShardingSphereTest.console;
import static com.example.sharded.ShardingSphereTest.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** Two tables are split over two PostgreSQL databases. In the second, a policy hides the orders from the guard. */
class RowSecurityTest {

    private static final String RULES = """
            rules:
            - !SHARDING
              tables:
                users:
                  actualDataNodes: shard${0..1}.users
                orders:
                  actualDataNodes: shard${0..1}.orders
              defaultDatabaseStrategy:
                standard: { shardingColumn: id, shardingAlgorithmName: byId }
              shardingAlgorithms:
                byId:
                  type: INLINE
                  props:
                    algorithm-expression: shard${id % 2}
            """;

    @EnableAutoConfiguration
    static class Shop {}

    @Test
    void aPolicyOnOneShardIsRefusedAndOtherTablesAreGuarded(@TempDir Path folder) throws IOException {
        Database even = Postgres.shared().newDatabase();
        Database odd = Postgres.shared().newDatabase();
        console(even).execute("create role shop login password 'secret'");
        String shards = describe("shard0", filled(even, 2)) + describe("shard1", filled(odd, 1));
        console(odd).execute("alter table orders enable row level security");
        console(odd).execute("create policy mine on orders using (current_setting('shop.tenant', true) = 'acme')");
        Path file = Files.writeString(folder.resolve("sharding.yaml"), "dataSources:\n" + shards + RULES);

        try (ConfigurableApplicationContext context = SpringApplication.run(
                Shop.class,
                "--spring.datasource.driver-class-name=org.apache.shardingsphere.driver.ShardingSphereDriver",
                "--spring.datasource.url=jdbc:shardingsphere:absolutepath:" + file,
                "--bloom-guard.sharing=none",
                "--bloom-guard.defaults.error-rate=1e-9",
                "--bloom-guard.guards.users.query=select id from users",
                "--bloom-guard.guards.orders.query=select id from orders",
                "--bloom-guard.guards.confirmed.query=select id from orders",
                "--bloom-guard.guards.confirmed.sharing=database",
                "--bloom-guard.guards.confirmed.warm-up=none")) {
            BloomGuards guards = context.getBean(BloomGuards.class);
            for (BloomGuard hidden : List.of(guards.get("orders"), guards.get("confirmed"))) {
                await().atMost(Duration.ofMinutes(1)).until(() -> {
                    assertThat(hidden.mightExist(1L)).isTrue();
                    return hidden.status().reason().contains("row-level security");
                });
            }
            assertThat(guards.get("users").mightExist(1L)).isTrue();
            assertThat(guards.get("users").mightExist(3L)).isFalse();
        }
    }

    /** Returns the database as the application's role sees it. */
    private static Database filled(Database shard, long id) {
        for (String table : List.of("users", "orders")) {
            console(shard).execute("create table " + table + " as select " + id + "::bigint id");
            console(shard).execute("grant select on " + table + " to shop");
        }
        return new Database(shard.url(), "shop", "secret");
    }
}
