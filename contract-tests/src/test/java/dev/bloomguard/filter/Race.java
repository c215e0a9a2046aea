package dev.bloomguard.filter;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;

/** Runs threads that start each round together. */
public final class Race {

    /** One thread's work in one round. */
    public interface Turn {
        void take(int thread, int round);
    }

    private Race() {}

    public static void inRounds(int threads, int rounds, Turn turn) {
        Phaser start = new Phaser(threads);
        CompletableFuture.allOf(IntStream.range(0, threads)
                        .mapToObj(thread -> CompletableFuture.runAsync(
                                () -> run(start, thread, rounds, turn), work -> new Thread(work).start()))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }

    private static void run(Phaser start, int thread, int rounds, Turn turn) {
        try {
            for (int round = 0; round < rounds; round++) {
                start.arriveAndAwaitAdvance();
                turn.take(thread, round);
            }
        } finally {
            start.arriveAndDeregister();
        }
    }
}
