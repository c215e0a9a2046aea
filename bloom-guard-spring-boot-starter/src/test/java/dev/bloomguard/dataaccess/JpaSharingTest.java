package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.jpa.repository.JpaRepository;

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
                JpaApp writer = start(database, redis, "create");
                JpaApp reader = start(database, redis, "none")) {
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

    private static JpaApp start(Database database, RedisServer redis, String schema) {
        return JpaApp.start(
                database,
                List.of(Seat.class, Seats.class, Redis.class),
                "redis=" + redis.address(),
                "spring.jpa.hibernate.ddl-auto=" + schema,
                "bloom-guard.sharing=redis",
                "bloom-guard.redis.when-cut-off=refuse-writes");
    }
}
