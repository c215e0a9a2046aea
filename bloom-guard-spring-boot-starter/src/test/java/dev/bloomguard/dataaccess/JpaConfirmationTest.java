package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.spring.BloomGuarded;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.Subselect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.repository.Repository;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Guards under {@code sharing: database}, whose rows a console writes. */
class JpaConfirmationTest {

    @Entity(name = "Member")
    static class Member {
        @Id
        Long id;

        String name;
        String nick;

        @Column(insertable = false, updatable = false)
        Long mirror;

        @Formula("concat(name, '@club')")
        String address;
    }

    @Entity(name = "Roll")
    @Subselect("select id + 100 as id from member")
    static class Roll {
        @Id
        Long id;
    }

    interface Members extends JpaRepository<Member, Long> {
        @BloomGuarded
        long countByName(String name);

        @BloomGuarded
        long countByNickIgnoreCase(String nick);

        @BloomGuarded
        boolean existsByMirror(Long key);

        @BloomGuarded
        boolean existsByAddress(String key);
    }

    interface UnguardedMembers extends Repository<Member, Long> {
        long countByName(String name);

        long countByNickIgnoreCase(String nick);
    }

    interface Rolls extends Repository<Roll, Long> {
        @BloomGuarded
        boolean existsById(Long id);
    }

    private static final String LETTERS = "aAáäsSßiIıİ ";

    private static JpaApp start(Server server) {
        return JpaApp.start(
                server.newDatabase(),
                JpaApp.nestedIn(JpaConfirmationTest.class),
                "spring.datasource.hikari.maximum-pool-size=2",
                "bloom-guard.sharing=database",
                "bloom-guard.defaults.warm-up=none");
    }

    @ParameterizedTest
    @EnumSource
    void guardedMethodsAnswerAsUnguardedOnes(Server server) {
        try (JpaApp app = start(server)) {
            Members guarded = app.bean(Members.class);
            UnguardedMembers unguarded = app.bean(UnguardedMembers.class);
            app.awaitRejection(() -> guarded.countByName("absent") > 0);
            app.awaitRejection(() -> guarded.countByNickIgnoreCase("absent") > 0);
            Random random = new Random(7);
            for (int id = 0; id < 25; id++) {
                app.sql()
                        .update("insert into member (id, name, nick) values (?, ?, ?)", id, word(random), word(random));
            }
            int found = 0;
            for (int i = 0; i < 100; i++) {
                String key = word(random);
                long ignoringCase = unguarded.countByNickIgnoreCase(key);
                assertThat(guarded.countByName(key)).as(key).isEqualTo(unguarded.countByName(key));
                assertThat(guarded.countByNickIgnoreCase(key)).as(key).isEqualTo(ignoringCase);
                found += ignoringCase > 0 ? 1 : 0;
            }
            assertThat(found).isBetween(10, 99);

            // Hibernate would report none of these keys, so other kinds of sharing refuse their mappings.
            app.sql().update("insert into member (id, name, mirror) values (50, 'ada', 7)");
            assertThat(guarded.existsByMirror(7L)).isTrue();
            assertThat(guarded.existsByAddress("ada@club")).isTrue();
            assertThat(app.bean(Rolls.class).existsById(150L)).isTrue();
            app.awaitRejection(() -> guarded.existsByMirror(8L));
            app.awaitRejection(() -> guarded.existsByAddress("bob@club"));
            app.awaitRejection(() -> app.bean(Rolls.class).existsById(50L));
        }
    }

    private static String word(Random random) {
        return random.ints(1 + random.nextInt(2), 0, LETTERS.length())
                .mapToObj(i -> LETTERS.substring(i, i + 1))
                .collect(Collectors.joining());
    }

    @Test
    void openSessionsAreConfirmedUntilTheyHoldAConnection() throws Exception {
        ExecutorService requests = Executors.newFixedThreadPool(2);
        try (JpaApp app = start(Server.H2)) {
            Members members = app.bean(Members.class);
            EntityManagerFactory factory = app.bean(EntityManagerFactory.class);
            inView(factory, () -> {
                app.awaitRejection(() -> members.countByName("absent") > 0);
                return 0L;
            });
            BloomGuard guard = app.guard("member-name");
            Diagnosis diagnosis = ((GuardParts) guard).diagnosis();
            long confirmed = guard.status().confirmed();

            // Together these requests hold the whole pool, so a confirmation would get no connection.
            CyclicBarrier together = new CyclicBarrier(2);
            Callable<Long> request = () -> inView(factory, () -> {
                members.count();
                together.await(1, TimeUnit.MINUTES);
                long count = members.countByName("nobody");
                together.await(1, TimeUnit.MINUTES);
                return count;
            });
            for (Future<Long> answer : requests.invokeAll(List.of(request, request))) {
                assertThat(answer.get()).isZero();
            }

            assertThat(guard.status().confirmed()).isEqualTo(confirmed);
            assertThat(diagnosis.open(OpenCause.TRANSACTION)).isEqualTo(2);
        } finally {
            requests.shutdownNow();
        }
    }

    /** What Spring's interceptor does around a request. */
    private static long inView(EntityManagerFactory factory, Callable<Long> work) throws Exception {
        try (EntityManager session = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
            return work.call();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }
}
