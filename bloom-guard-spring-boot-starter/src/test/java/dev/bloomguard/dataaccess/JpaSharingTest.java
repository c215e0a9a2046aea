package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.OptimisticLock;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.transaction.annotation.Transactional;

class JpaSharingTest {

    @Entity(name = "Seat")
    static class Seat {
        @Id
        @GeneratedValue
        Long id;

        String code;

        static Seat of(String code) {
            Seat seat = new Seat();
            seat.code = code;
            return seat;
        }
    }

    interface Seats extends JpaRepository<Seat, Long> {
        @BloomGuarded
        boolean existsByCode(String code);
    }

    @Entity(name = "Row")
    @Table(name = "seat_row")
    static class Row {
        @Id
        Long id = 1L;

        @Version
        Long version;

        String code = "row";

        @OptimisticLock(excluded = true)
        String alias = "alias";

        int free;
    }

    @Entity(name = "Hall")
    @DynamicUpdate
    static class Hall {
        @Id
        Long id = 1L;

        String code = "hall";
        int free;
    }

    @Entity(name = "Stage")
    static class Stage {
        @Id
        Long id = 1L;

        @Column(updatable = false)
        String code = "stage";

        String name = "name";
        int free;
    }

    static class BoxOffice {
        @Transactional
        @BloomAdd(value = "stage-name", key = "#name")
        public void book(String name, Runnable work) {
            work.run();
        }
    }

    static class Redis {
        @Bean
        RedissonClient redisson(Environment settings) {
            Config config = new Config();
            config.useSingleServer().setAddress(settings.getProperty("redis")).setConnectionMinimumIdleSize(1);
            return Redisson.create(config);
        }
    }

    @Test
    void keysOfTheLastFlushAreSharedOnceAndBeforeTheCommit() {
        Database database = Server.H2.newDatabase();
        try (RedisServer redis = RedisServer.start();
                JpaApp writer = start(database, redis, "create", "refuse-writes");
                JpaApp reader = start(database, redis, "none", "refuse-writes")) {
            BloomGuard writing = writer.guard("seat-code");
            BloomGuard reading = reader.guard("seat-code");
            Seats seats = writer.bean(Seats.class);
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> !writing.mightExist("none") && !reading.mightExist("none"));
            List<Seat> rows =
                    IntStream.range(0, 30).mapToObj(i -> Seat.of("s" + i)).toList();
            long waits = writing.status().writerWaits();

            seats.saveAll(rows);

            assertThat(writing.status().writerWaits()).isEqualTo(waits + 1);
            assertThat(rows).allMatch(row -> reader.bean(Seats.class).existsByCode(row.code));

            // Only a hook between the flush and the commit can still undo the row.
            redis.kill();
            Throwable refusal = catchThrowable(() -> seats.save(Seat.of("refused")));

            assertThat(refusal).hasStackTraceContaining(WriteRefusedException.class.getName());
            assertThat(seats.count()).isEqualTo(30);
        }
    }

    @Test
    void onlyWritesThatCanStoreAKeyWait() {
        try (RedisServer redis = RedisServer.start();
                JpaApp app = start(Server.H2.newDatabase(), redis, "create", "accept-writes")) {
            List<BloomGuard> guards = app.bean(BloomGuards.class).all();
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> guards.stream().allMatch(it -> it.status().rejecting()));
            app.persist(new Row(), new Hall(), new Stage());

            assertThat(waitsFor(app, entities -> entities.find(Hall.class, 1L).free++))
                    .isEmpty();
            assertThat(waitsFor(app, entities -> entities.find(Hall.class, 1L).code = "new"))
                    .containsExactly("hall-code");
            assertThat(waitsFor(app, entities -> entities.find(Row.class, 1L).free++))
                    .containsExactly("row-alias");
            assertThat(waitsFor(app, entities -> entities.find(Row.class, 1L).code = "new"))
                    .containsExactly("row-alias", "row-code");
            assertThat(waitsFor(app, entities -> entities.find(Stage.class, 1L).free++))
                    .containsExactly("stage-name");
            assertThat(waitsFor(
                            app,
                            entities -> app.bean(BoxOffice.class)
                                    .book("announced", () -> entities.find(Stage.class, 1L).name = "flushed")))
                    .as("one for the announced key, and one for the last flush")
                    .containsExactly("stage-name", "stage-name");
        }
    }

    /** The name of a guard for each time that the transaction waited for it. */
    private static List<String> waitsFor(JpaApp app, Consumer<EntityManager> work) {
        List<BloomGuard> guards = app.bean(BloomGuards.class).all();
        List<Long> before = guards.stream().map(it -> it.status().writerWaits()).toList();
        app.inTransaction(work);
        return IntStream.range(0, guards.size())
                .boxed()
                .flatMap(i -> LongStream.range(
                                before.get(i), guards.get(i).status().writerWaits())
                        .mapToObj(wait -> guards.get(i).name()))
                .sorted()
                .toList();
    }

    private static JpaApp start(Database database, RedisServer redis, String schema, String whenCutOff) {
        return JpaApp.start(
                database,
                List.of(Seat.class, Row.class, Hall.class, Stage.class, Seats.class, BoxOffice.class, Redis.class),
                Stream.concat(
                                Stream.of("row-code", "row-alias", "hall-code", "stage-id", "stage-code", "stage-name")
                                        .flatMap(JpaSharingTest::settingsOf),
                                Stream.of(
                                        "redis=" + redis.address(),
                                        "spring.jpa.hibernate.ddl-auto=" + schema,
                                        "bloom-guard.sharing=redis",
                                        "bloom-guard.redis.when-cut-off=" + whenCutOff))
                        .toArray(String[]::new));
    }

    private static Stream<String> settingsOf(String guard) {
        String prefix = "bloom-guard.guards." + guard;
        String[] words = guard.split("-", -1);
        return Stream.of(prefix + ".entity=" + words[0], prefix + ".attribute=" + words[1]);
    }
}
