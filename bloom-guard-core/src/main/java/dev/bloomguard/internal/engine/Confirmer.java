package dev.bloomguard.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.Presence;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets many callers share one statement that asks the source about their keys.
 *
 * <p>A caller joins the <em>next</em> statement, never one that has begun, so the statement's snapshot holds every row
 * that was committed before the call. One statement is in flight at a time. A caller that is alone gets its statement at
 * once; when callers overlap, statements keep a distance, which bounds their number however large the flood.
 *
 * <p>Statements run on a worker, so they never use a caller's connection or tenant. Whatever goes wrong there, every
 * question gets its answers within {@link #PATIENCE}, if only "unsure".
 */
final class Confirmer {

    static final int MOST_KEYS = 1_024;
    static final long PATIENCE = MILLISECONDS.toNanos(800);

    private static final int MOST_WAITING_KEYS = 32 * MOST_KEYS;
    private static final long WAIT_FOR_FORMAT = MILLISECONDS.toNanos(100);

    private enum Asker {
        CALLER,
        /** The guard's own checks, for which nobody waits. Their failures pause nothing. */
        GUARD,
        /** Finds out whether a pause can end. */
        TRIAL
    }

    private record Question(Asker asker, List<Object> keys, long deadline, CompletableFuture<Presence[]> answers) {

        void giveUp() {
            answers.complete(SourceQueries.unsure(keys.size()));
        }
    }

    private final Settings settings;
    private final Scheduler scheduler;
    private final KeyHasher hasher;
    private final SourceQueries source;
    private final ConfirmationPause pause;

    /** The last key that passed because of a pause. It serves for a trial if the source has never answered. */
    private volatile @Nullable Object turnedAway;

    // Guarded by this.
    private final Deque<Question> waiting = new ArrayDeque<>();
    private int waitingKeys;
    private List<Question> inFlight = List.of();
    private boolean statementIsPlanned;
    private boolean callersOverlap;
    private long lastStartedAt;
    private boolean watchdogIsSet;
    private boolean trialIsPlanned;

    Confirmer(Settings settings, Scheduler scheduler, KeyHasher hasher, SourceQueries source, ConfirmationPause pause) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.hasher = hasher;
        this.source = source;
        this.pause = pause;
    }

    /** Asks about at most {@link #MOST_KEYS} keys that a caller waits for. The result never fails. */
    CompletableFuture<Presence[]> askForCaller(List<Object> keys) {
        return ask(Asker.CALLER, keys);
    }

    /** The same for the guard's own checks. */
    CompletableFuture<Presence[]> askForGuard(List<Object> keys) {
        return ask(Asker.GUARD, keys);
    }

    private CompletableFuture<Presence[]> ask(Asker asker, List<Object> keys) {
        Question question = new Question(asker, keys, scheduler.now() + PATIENCE, new CompletableFuture<>());
        if (asker != Asker.TRIAL && pause.reason() != null) {
            turnedAway = keys.get(0);
            question.giveUp();
        } else if (!enqueue(question)) {
            question.giveUp();
        }
        return question.answers();
    }

    private synchronized boolean enqueue(Question question) {
        if (waitingKeys + question.keys().size() > MOST_WAITING_KEYS) {
            return false;
        }
        waiting.add(question);
        waitingKeys += question.keys().size();
        if (!statementIsPlanned) {
            planStatement();
        }
        setWatchdog(question.deadline());
        return true;
    }

    private void planStatement() {
        statementIsPlanned = true;
        long delay = callersOverlap ? lastStartedAt + settings.confirmEvery() - scheduler.now() : 0;
        scheduler.runAfter(delay, Lane.CONFIRM, this::runStatement);
    }

    private void runStatement() {
        // Without the format, the keys that are found could not be learned.
        hasher.awaitFormat(WAIT_FOR_FORMAT);
        List<Question> batch = beginStatement();
        List<Object> keys = new ArrayList<>();
        batch.forEach(question -> keys.addAll(question.keys()));
        boolean bearsOnPause = batch.stream().anyMatch(question -> question.asker() != Asker.GUARD);
        Presence[] answers = keys.isEmpty() ? new Presence[0] : lookFor(keys, bearsOnPause);
        // This comes first, or a lone caller's next question would seem to overlap its last.
        endStatement().forEach(Question::giveUp);
        int from = 0;
        for (Question question : batch) {
            question.answers()
                    .complete(Arrays.copyOfRange(
                            answers, from, from + question.keys().size()));
            from += question.keys().size();
        }
    }

    private Presence[] lookFor(List<Object> keys, boolean bearsOnPause) {
        long start = scheduler.now();
        try {
            Presence[] answers = source.lookFor(keys);
            if (bearsOnPause) {
                pause.answered(scheduler.now() - start);
            }
            return answers;
        } catch (Throwable failure) {
            if (bearsOnPause) {
                pause.failed(failure);
            }
            return SourceQueries.unsure(keys.size());
        }
    }

    private synchronized List<Question> beginStatement() {
        List<Question> batch = new ArrayList<>();
        for (int room = MOST_KEYS;
                !waiting.isEmpty() && waiting.getFirst().keys().size() <= room; ) {
            Question next = takeWaiting();
            room -= next.keys().size();
            batch.add(next);
            turnedAway = next.keys().get(0);
        }
        lastStartedAt = scheduler.now();
        inFlight = batch;
        return batch;
    }

    /** Returns the questions that a pause leaves without a statement. */
    private synchronized List<Question> endStatement() {
        callersOverlap = inFlight.size() > 1 || !waiting.isEmpty();
        inFlight = List.of();
        statementIsPlanned = false;
        if (pause.reason() != null) {
            planTrial();
            return takeWaitingUntil(Long.MAX_VALUE);
        }
        if (!waiting.isEmpty()) {
            planStatement();
        }
        return List.of();
    }

    private void planTrial() {
        if (!trialIsPlanned) {
            trialIsPlanned = true;
            var unused = scheduler.after(pause.nextDelay(), this::beginTrial);
        }
    }

    private synchronized void beginTrial() {
        trialIsPlanned = false;
        Object answered = source.answeredKey();
        var unused = ask(Asker.TRIAL, List.of(answered != null ? answered : requireNonNull(turnedAway)));
    }

    /** One timer serves all questions, since setting one for each would cost more than a statement does. */
    private void setWatchdog(long time) {
        if (!watchdogIsSet) {
            watchdogIsSet = true;
            var unused =
                    scheduler.after(time - scheduler.now(), () -> takeOverdue().forEach(Question::giveUp));
        }
    }

    private synchronized List<Question> takeOverdue() {
        long now = scheduler.now();
        List<Question> overdue = takeWaitingUntil(now);
        inFlight.stream().filter(question -> question.deadline() <= now).forEach(overdue::add);
        boolean statementHangs = !inFlight.isEmpty() && now - lastStartedAt >= PATIENCE / 2;
        if (statementHangs && overdue.stream().anyMatch(question -> question.asker() == Asker.CALLER)) {
            pause.hangs();
        }
        watchdogIsSet = false;
        Stream.concat(inFlight.stream(), waiting.stream())
                .filter(question -> question.deadline() > now)
                .findFirst()
                .ifPresent(question -> setWatchdog(question.deadline()));
        return overdue;
    }

    private List<Question> takeWaitingUntil(long deadline) {
        List<Question> taken = new ArrayList<>();
        while (!waiting.isEmpty() && waiting.getFirst().deadline() <= deadline) {
            taken.add(takeWaiting());
        }
        return taken;
    }

    private Question takeWaiting() {
        Question first = waiting.remove();
        waitingKeys -= first.keys().size();
        return first;
    }

    /** Called once the scheduler is closed, when neither a statement nor the watchdog will answer. */
    void close() {
        List<Question> unanswered;
        synchronized (this) {
            unanswered = takeWaitingUntil(Long.MAX_VALUE);
            unanswered.addAll(inFlight);
            waitingKeys = MOST_WAITING_KEYS;
        }
        unanswered.forEach(Question::giveUp);
    }
}
