package dev.bloomguard.internal.confirm;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.lookup.GuardLog;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.runtime.BackOff;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.ConfirmingSource.Session;
import dev.bloomguard.internal.source.Presence;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets many callers share one statement that asks the source about their keys. Reads of the key log are shared in the same way.
 *
 * <p>A caller joins the <em>next</em> statement, never one that has begun, so the statement's snapshot holds every row
 * that was committed before the call. One statement is in flight at a time.
 *
 * <p>The next statement waits for the <em>crowd</em>: as many callers as the last one served, plus those who came while it
 * ran. Eight threads in a loop make a crowd of eight, so their statement starts the moment that the last of them is back,
 * and a lone caller never waits. In a flood the crowd grows with every statement, until it no longer gathers within {@code
 * confirm.every}. That is the longest wait, so a flood of any size costs about one statement in that time.
 *
 * <p>Statements run on a worker, so they never use a caller's connection or tenant. Whatever goes wrong there, every
 * question gets its answers within {@link #PATIENCE}, if only "unsure". While confirmations are {@linkplain
 * Pause paused}, nobody waits, and a statement for one key finds out whether the pause can end.
 */
public final class Confirmer {
    public static final int MOST_KEYS = 1_024;
    static final long PATIENCE = MILLISECONDS.toNanos(800);

    private static final int MOST_WAITING_KEYS = 32 * MOST_KEYS;
    private static final long WAIT_FOR_FORMAT = MILLISECONDS.toNanos(100);

    /** The time between two trials while callers are turned away. Without callers, trials back off further. */
    private static final long BETWEEN_TRIALS = MILLISECONDS.toNanos(400);

    public enum Asker {
        CALLER,
        /** A caller that keeps one of the pool's connections from the application while it waits. */
        CALLER_WITH_CONNECTION,
        /** The guard's own checks, for which nobody waits. Their failures pause nothing. */
        GUARD,
        /** Finds out whether a pause can end. */
        TRIAL;

        boolean waits() {
            return this == CALLER || this == CALLER_WITH_CONNECTION;
        }
    }

    private record Question(Asker asker, List<Object> keys, long deadline, CompletableFuture<Presence[]> answers) {
        void giveUp() {
            answers.complete(SourceClient.unsure(keys.size()));
        }
    }

    private final long longestWait;
    private final Scheduler scheduler;
    private final Runnable beforeStatement;
    private final SourceClient source;
    private final Pause pause;

    // Guarded by this.
    private final Deque<Question> waiting = new ArrayDeque<>();
    private int waitingKeys;
    private int waitingCallers;
    private int waitingConnections;
    private List<Question> inFlight = List.of();
    private boolean running;
    private int crowd;
    private long lastStartedAt;
    private long lastEndedAt;
    private boolean alarmIsSet;
    private boolean watchdogIsSet;
    private boolean trialIsPlanned;

    /** It serves for a trial if the source has never answered. */
    private @Nullable Object lastKey;

    public Confirmer(Settings settings, Scheduler scheduler, KeyHasher hasher, SourceClient source) {
        // Without the format, the keys that are found could not be learned.
        this(settings.name(), settings.confirmEvery(), scheduler, () -> hasher.awaitFormat(WAIT_FOR_FORMAT), source);
    }

    /** @param longestWait for the crowd, in nanoseconds */
    public Confirmer(
            String name, long longestWait, Scheduler scheduler, Runnable beforeStatement, SourceClient source) {
        this.longestWait = longestWait;
        this.scheduler = scheduler;
        this.beforeStatement = beforeStatement;
        this.source = source;
        this.pause = new Pause(name, scheduler);
    }

    /** Asks about at most {@link #MOST_KEYS} keys. The result never fails. */
    public CompletableFuture<Presence[]> ask(Asker asker, List<Object> keys) {
        Question question = new Question(asker, keys, scheduler.now() + PATIENCE, new CompletableFuture<>());
        if (!enqueue(question)) {
            question.giveUp();
        }
        return question.answers();
    }

    /** Why confirmations are paused, in words for an operator, or null. */
    @Nullable
    String whyPaused() {
        return pause.reason();
    }

    /** As {@link #ask}, for the guard's own checks. */
    public CompletableFuture<Presence[]> askForGuard(List<Object> keys) {
        return ask(Asker.GUARD, keys);
    }

    private synchronized boolean enqueue(Question question) {
        lastKey = question.keys().get(0);
        if (pause.reason() != null) {
            if (question.asker().waits() && scheduler.now() - lastEndedAt >= BETWEEN_TRIALS) {
                start();
            }
            return false;
        }
        if (waitingKeys + question.keys().size() > MOST_WAITING_KEYS) {
            return false;
        }
        waiting.add(question);
        count(question, 1);
        startIfDue();
        setWatchdog(question.deadline());
        return true;
    }

    private void count(Question question, int sign) {
        waitingKeys += sign * question.keys().size();
        waitingCallers += question.asker().waits() ? sign : 0;
        waitingConnections += question.asker() == Asker.CALLER_WITH_CONNECTION ? sign : 0;
    }

    private void startIfDue() {
        if (running || waiting.isEmpty()) {
            return;
        }
        long timeLeft = lastEndedAt + longestWait - scheduler.now();
        boolean halfThePoolWaits = waitingConnections > 0 && 2 * waitingConnections >= source.poolSize();
        if (waitingCallers >= crowd || timeLeft <= 0 || waitingKeys >= MOST_KEYS || halfThePoolWaits) {
            start();
        } else if (!alarmIsSet) {
            // An alarm that has become too early is set again when it rings, which is cheaper than one for each
            // statement.
            alarmIsSet = true;
            var unused = scheduler.after(timeLeft, this::ring);
        }
    }

    private synchronized void ring() {
        alarmIsSet = false;
        startIfDue();
    }

    private void start() {
        if (!running) {
            running = true;
            boolean moreMayFollow = waitingCallers > 0 || pause.reason() != null;
            scheduler.run(Lane.CONFIRM, () -> runStatement(moreMayFollow));
        }
    }

    private void runStatement(boolean moreMayFollow) {
        beforeStatement.run();
        List<Question> batch;
        Presence[] answers;
        try (Session session = source.connect(moreMayFollow)) {
            batch = beginStatement();
            answers = lookFor(session, batch);
        }
        // This comes first, or a caller who is back at once would count twice in the next crowd.
        endStatement().forEach(Question::giveUp);
        int from = 0;
        for (Question question : batch) {
            int to = from + question.keys().size();
            question.answers().complete(Arrays.copyOfRange(answers, from, to));
            from = to;
        }
    }

    private Presence[] lookFor(Session session, List<Question> batch) {
        List<Object> keys = new ArrayList<>();
        boolean bearsOnPause = false;
        for (Question question : batch) {
            keys.addAll(question.keys());
            bearsOnPause |= question.asker() != Asker.GUARD;
        }
        long start = scheduler.now();
        try {
            Presence[] answers = keys.isEmpty() ? new Presence[0] : source.lookFor(session, keys);
            if (bearsOnPause) {
                pause.answered(scheduler.now() - start);
            }
            return answers;
        } catch (Throwable failure) {
            if (bearsOnPause) {
                pause.failed(failure);
            }
            return SourceClient.unsure(keys.size());
        }
    }

    private synchronized List<Question> beginStatement() {
        List<Question> batch = new ArrayList<>();
        int room = MOST_KEYS;
        while (!waiting.isEmpty() && waiting.getFirst().keys().size() <= room) {
            room -= waiting.getFirst().keys().size();
            batch.add(takeWaiting());
        }
        if (batch.isEmpty() && pause.reason() != null) {
            Object answered = source.answeredKey();
            List<Object> key = List.of(answered != null ? answered : requireNonNull(lastKey));
            batch.add(new Question(Asker.TRIAL, key, 0, new CompletableFuture<>()));
        }
        lastStartedAt = scheduler.now();
        inFlight = batch;
        return batch;
    }

    /** Returns the questions that a pause leaves without a statement. */
    private synchronized List<Question> endStatement() {
        crowd = waitingCallers;
        inFlight.forEach(question -> crowd += question.asker().waits() ? 1 : 0);
        inFlight = List.of();
        running = false;
        lastEndedAt = scheduler.now();
        if (pause.reason() == null) {
            startIfDue();
            return List.of();
        }
        if (!trialIsPlanned) {
            trialIsPlanned = true;
            var unused = scheduler.after(pause.nextDelay(), this::beginTrial);
        }
        return takeWaitingUntil(Long.MAX_VALUE);
    }

    private synchronized void beginTrial() {
        trialIsPlanned = false;
        if (pause.reason() != null) {
            start();
        }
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
        if (running && overdue.stream().anyMatch(question -> question.asker().waits())) {
            if (inFlight.isEmpty() && now - lastEndedAt >= PATIENCE / 2) {
                pause.lacksConnection();
            } else if (!inFlight.isEmpty() && now - lastStartedAt >= PATIENCE / 2) {
                pause.hangs();
            }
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
        count(first, -1);
        return first;
    }

    /** Called once the scheduler is closed, when neither a statement nor the watchdog will answer. */
    public void close() {
        List<Question> unanswered;
        synchronized (this) {
            unanswered = takeWaitingUntil(Long.MAX_VALUE);
            unanswered.addAll(inFlight);
            waitingKeys = MOST_WAITING_KEYS;
        }
        unanswered.forEach(Question::giveUp);
        source.disconnect();
    }

    /**
     * Stops confirmations while statements fail or are slow, because callers are then better off with their own query. The
     * pause ends with a statement that is answered in good time.
     */
    private static final class Pause {

        /** A busy host makes a single statement slow now and then, while a missing index makes all of them slow. */
        private static final int SLOW_IN_A_ROW = 3;

        private static final long SHORTEST = MILLISECONDS.toNanos(250);
        private static final long LONGEST = SECONDS.toNanos(15);

        private final Scheduler scheduler;
        private final GuardLog log;
        private volatile @Nullable String reason;

        // Guarded by this.
        private final BackOff backOff = new BackOff(2 * SHORTEST, LONGEST);
        private int slowStatements;

        Pause(String guardName, Scheduler scheduler) {
            this.scheduler = scheduler;
            this.log = new GuardLog(guardName);
        }

        /** Why confirmations are paused, in words for an operator, or null. */
        @Nullable
        String reason() {
            return reason;
        }

        synchronized void answered(long took) {
            slowStatements = took < SourceClient.SLOW ? 0 : slowStatements + 1;
            if (slowStatements >= SLOW_IN_A_ROW || (slowStatements > 0 && reason != null)) {
                pause("confirmations are slow (" + NANOSECONDS.toMillis(took)
                        + " ms); the database may be overloaded, or" + " the key may lack an index");
            } else if (reason != null) {
                reason = null;
                log.write(Level.INFO, "confirms keys again");
            }
        }

        synchronized void failed(Throwable failure) {
            pause("confirmations fail: " + GuardLog.describe(failure));
        }

        synchronized void hangs() {
            pause(
                    "a confirmation is slow, and has had no answer for about a second; the database may be overloaded, the"
                            + " table locked, or the key may lack an index");
        }

        /** The wait itself is not held against the statement that follows, so this pause ends with the next connection. */
        synchronized void lacksConnection() {
            pause(
                    "a confirmation has had no connection for about a second; the pool may be exhausted, or the database down");
        }

        /** How long to wait before a trial statement, unless callers ask for one sooner. */
        synchronized long nextDelay() {
            return Math.max(SHORTEST, backOff.next(scheduler.now()));
        }

        private void pause(String why) {
            if (reason == null) {
                log.write(Level.WARNING, "passes the keys that it cannot decide on: " + why);
            }
            reason = why;
        }
    }
}
