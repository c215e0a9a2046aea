package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.spring.BloomGuarded;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Callers that hold every connection of a pool of two never wait for a statement that would need a third. */
class SmallPoolTest {

    private static final int LOOKUPS = 50;

    @Entity(name = "Seat")
    static class Seat {
        @Id
        Long id = 1L;
    }

    interface Seats extends JpaRepository<Seat, Long> {
        @Override
        @BloomGuarded
        boolean existsById(Long id);
    }

    @Test
    void callersInATransactionOrAnOpenSessionPassAtOnce() {
        try (JpaApp app = JpaApp.start(
                JpaApp.Server.POSTGRESQL.newDatabase(),
                JpaApp.nestedIn(SmallPoolTest.class),
                "spring.datasource.hikari.maximum-pool-size=2",
                "bloom-guard.sharing=database")) {
            Seats seats = app.bean(Seats.class);
            seats.save(new Seat());
            CyclicBarrier poolIsEmpty = new CyclicBarrier(2);
            Runnable holdAndLookUp = () -> {
                assertThat(seats.count()).isOne();
                meet(poolIsEmpty);
                assertThat(LongStream.rangeClosed(2, LOOKUPS + 1).boxed()).noneMatch(seats::existsById);
                meet(poolIsEmpty);
            };

            CompletableFuture<Void> inTransaction = CompletableFuture.runAsync(
                    () -> app.transaction().executeWithoutResult(status -> holdAndLookUp.run()),
                    task -> new Thread(task).start());
            inOpenSession(app, holdAndLookUp);
            inTransaction.join();

            Diagnosis diagnosis = ((GuardParts) app.guard("seat-id")).diagnosis();
            assertThat(diagnosis.open(OpenCause.TRANSACTION)).isEqualTo(2 * LOOKUPS);
            assertThat(diagnosis.statements()).isZero();

            // A session that has taken no connection yet can wait.
            inOpenSession(
                    app,
                    () -> assertThat(app.withoutSql(() -> seats.existsById(-1L)))
                            .isFalse());
            assertThat(seats.existsById(1L)).isTrue();
        }
    }

    /** Binds a session to the thread, as open-session-in-view does for a request. */
    private static void inOpenSession(JpaApp app, Runnable request) {
        EntityManagerFactory factory = app.bean(EntityManagerFactory.class);
        try (EntityManager session = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(session));
            request.run();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    private static void meet(CyclicBarrier barrier) {
        try {
            barrier.await(1, TimeUnit.MINUTES);
        } catch (Exception failure) {
            throw new AssertionError(failure);
        }
    }
}
