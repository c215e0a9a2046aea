package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.Presence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/** Asks the source about the keys of one call, unless the caller must not wait for that. */
final class Confirmations {

    /** A call with more keys than this passes, since its own query is the better way to ask. */
    private static final int MOST_KEYS_OF_A_CALL = 10 * Confirmer.MOST_KEYS;

    /** In case the timer that ends a wait is late itself. */
    private static final long LONGEST_WAIT = Confirmer.PATIENCE + MILLISECONDS.toNanos(100);

    /** What came of one key: the source's answer, and why the key passes if that answer is unsure. */
    record Answer(Presence presence, OpenCause cause) {}

    private final Callers callers;
    private final Scheduler scheduler;
    private final SourceQueries source;
    private final Confirmer confirmer;
    private final Counters counters;

    Confirmations(Callers callers, Scheduler scheduler, SourceQueries source, Confirmer confirmer, Counters counters) {
        this.scheduler = scheduler;
        this.counters = counters;
        this.callers = callers;
        this.source = source;
        this.confirmer = confirmer;
    }

    List<Answer> await(List<Object> keys) {
        if (!callers.mayBlock()) {
            return unsure(keys, OpenCause.EVENT_LOOP);
        }
        try {
            return start(keys).get(LONGEST_WAIT, NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return unsure(keys, OpenCause.CONFIRMATION);
        } catch (ExecutionException | TimeoutException unanswered) {
            return unsure(keys, OpenCause.CONFIRMATION);
        }
    }

    CompletableFuture<List<Answer>> start(List<Object> keys) {
        if (isInTransaction()) {
            return CompletableFuture.completedFuture(unsure(keys, OpenCause.TRANSACTION));
        }
        if (keys.size() > MOST_KEYS_OF_A_CALL) {
            return CompletableFuture.completedFuture(unsure(keys, OpenCause.CONFIRMATION));
        }
        List<Answer> answers = new ArrayList<>(unsure(keys, OpenCause.KEY));
        int[] askable = IntStream.range(0, keys.size())
                .filter(i -> source.canLookFor(keys.get(i)))
                .toArray();
        long began = scheduler.now();
        List<CompletableFuture<Void>> parts = new ArrayList<>();
        for (int from = 0; from < askable.length; from += Confirmer.MOST_KEYS) {
            int[] part = Arrays.copyOfRange(askable, from, Math.min(askable.length, from + Confirmer.MOST_KEYS));
            parts.add(confirmer
                    .askForCaller(Arrays.stream(part).mapToObj(keys::get).toList())
                    .thenAccept(found -> {
                        for (int i = 0; i < part.length; i++) {
                            answers.set(part[i], new Answer(found[i], OpenCause.CONFIRMATION));
                        }
                    }));
        }
        CompletableFuture<Void> all = CompletableFuture.allOf(parts.toArray(CompletableFuture[]::new));
        return all.isDone()
                ? CompletableFuture.completedFuture(answers)
                : all.thenApply(done -> {
                    counters.confirmationWaits.increment();
                    counters.confirmationWaitTime.add(scheduler.now() - began);
                    return answers;
                });
    }

    private boolean isInTransaction() {
        try {
            return callers.isInTransaction();
        } catch (RuntimeException cannotTell) {
            return true;
        }
    }

    private static List<Answer> unsure(List<Object> keys, OpenCause cause) {
        return Collections.nCopies(keys.size(), new Answer(Presence.UNSURE, cause));
    }
}
