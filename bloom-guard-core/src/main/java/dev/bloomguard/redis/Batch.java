package dev.bloomguard.redis;

import java.nio.IntBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * Cuts the keys of one add or check into short calls, so that Redis stays free for others, and gathers their answers. It
 * waits for nothing: each reply starts the next call, and the first failure ends the batch.
 *
 * <p>The keys come in groups, each of which one script can serve. Groups take turns, and each has one call in flight at
 * most, so that equal keys are added in their order.
 */
final class Batch {

    private static final int CALLS_IN_FLIGHT = 8;

    private final Queue<IntBuffer> waiting;
    private final int perCall;
    private final Function<int[], CompletableFuture<boolean[]>> send;
    private final boolean[] answers;
    private final AtomicInteger unanswered;
    private final CompletableFuture<boolean[]> result = new CompletableFuture<>();

    /**
     * @param groups the indexes of each group's keys
     * @param send starts a call for the keys at these indexes. It may answer only the first of them.
     */
    Batch(List<IntBuffer> groups, int perCall, Function<int[], CompletableFuture<boolean[]>> send) {
        this.waiting = new ConcurrentLinkedQueue<>(groups);
        this.perCall = perCall;
        this.send = send;
        this.answers =
                new boolean[groups.stream().mapToInt(IntBuffer::remaining).sum()];
        this.unanswered = new AtomicInteger(answers.length);
    }

    CompletableFuture<boolean[]> start() {
        countAnswers(0);
        for (int i = 0; i < CALLS_IN_FLIGHT; i++) {
            sendNext();
        }
        return result;
    }

    /** A client that blocks has its reply at once. The loop then keeps a long batch from filling the stack. */
    private void sendNext() {
        for (IntBuffer group; !result.isDone() && (group = waiting.poll()) != null; ) {
            CompletableFuture<?> call = CompletableFuture.completedFuture(group)
                    .thenCompose(this::call)
                    .whenComplete((none, failure) -> {
                        if (failure != null) {
                            result.completeExceptionally(failure);
                        }
                    });
            if (!call.isDone()) {
                var unused = call.thenRun(this::sendNext);
                return;
            }
        }
    }

    private CompletableFuture<Void> call(IntBuffer group) {
        int[] indexes = new int[Math.min(perCall, group.remaining())];
        group.get(group.position(), indexes);
        return send.apply(indexes).thenAccept(some -> {
            for (boolean answer : some) {
                answers[group.get()] = answer;
            }
            if (group.hasRemaining()) {
                waiting.add(group);
            }
            countAnswers(some.length);
        });
    }

    private void countAnswers(int count) {
        if (unanswered.addAndGet(-count) == 0) {
            result.complete(answers);
        }
    }

    /** Reads a script's answers, each 1 or 0. */
    static boolean[] answersIn(List<Object> reply) {
        boolean[] answers = new boolean[reply.size()];
        for (int i = 0; i < answers.length; i++) {
            answers[i] = (Long) reply.get(i) == 1;
        }
        return answers;
    }
}
