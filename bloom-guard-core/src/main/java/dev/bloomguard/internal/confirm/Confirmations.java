package dev.bloomguard.internal.confirm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.Callers.Holding;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.confirm.Confirmer.Asker;
import dev.bloomguard.internal.lookup.Counters;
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
import org.jspecify.annotations.Nullable;

/**
 * Asks the source about the keys of one call, if the caller may wait for that.
 *
 * <p>A caller whose transaction may have written does not wait, because the shared statement cannot see its rows. A caller
 * that only holds a connection waits if the guard has one in hand. Otherwise such callers could hold the whole pool while
 * their statement waits for it.
 *
 * <p>A guard with a key log asks that first, under the same rules, and has the source confirm whatever the log leaves open.
 */
public final class Confirmations {
    /** A call with more keys than this passes, since its own query is the better way to ask. */
    private static final int MOST_KEYS_OF_A_CALL = 10 * Confirmer.MOST_KEYS;

    /** In case the timer that ends a wait is late itself. */
    private static final long LONGEST_WAIT = Confirmer.PATIENCE + MILLISECONDS.toNanos(50);

    /** A caller who has waited longer than this for the key log in vain does not wait for a confirmation too. */
    private static final long QUICK = MILLISECONDS.toNanos(50);

    /**
     * What came of one key.
     *
     * @param cause how the lookup is counted if the source is unsure
     * @param why the same for an operator, with the remedy, in words that follow "because"
     */
    public record Answer(Presence presence, OpenCause cause, String why) {
        public static Answer unsure(OpenCause cause, String why) {
            return new Answer(Presence.UNSURE, cause, why);
        }

        static Answer of(Presence presence) {
            return new Answer(
                    presence,
                    OpenCause.CONFIRMATION,
                    "the source gave no clear answer in time; check the load on the database and its pool");
        }
    }

    /** The filter lacks the key, and the key log has vouched for the filter. */
    public static final Answer VOUCHED = new Answer(Presence.ABSENT, OpenCause.SHARING, "");

    /** The key has just come with the key log. Its row may not be committed yet, and the method will find out. */
    public static final Answer LOGGED = new Answer(Presence.PRESENT, OpenCause.SHARING, "");

    private static final Answer ON_EVENT_LOOP = Answer.unsure(
            OpenCause.EVENT_LOOP,
            "the caller is on an event loop, which must not wait for the source; guard a method that returns a Mono or a"
                    + " future");
    private static final Answer TOO_MANY_KEYS = Answer.unsure(
            OpenCause.CONFIRMATION,
            "one call has more than " + MOST_KEYS_OF_A_CALL + " keys to confirm; split such calls");

    private final Callers callers;
    private final Scheduler scheduler;
    private final SourceClient source;
    private final Confirmer confirmer;
    private final @Nullable LogVouching log;
    private final Counters counters;

    public Confirmations(
            Callers callers,
            Scheduler scheduler,
            SourceClient source,
            Confirmer confirmer,
            @Nullable LogVouching log,
            Counters counters) {
        this.log = log;
        this.scheduler = scheduler;
        this.counters = counters;
        this.callers = callers;
        this.source = source;
        this.confirmer = confirmer;
    }

    public List<Answer> await(List<Object> keys) {
        try {
            return start(keys, callers.mayBlock()).get(LONGEST_WAIT, NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException unanswered) {
            // The keys pass.
        }
        return Collections.nCopies(keys.size(), Answer.of(Presence.UNSURE));
    }

    /** For a caller that has no method to fall back on, and so is asked for on its own connection if it cannot wait. */
    public Answer awaitOrAskOwnConnection(Object key) {
        Answer shared = await(List.of(key)).get(0);
        if (shared.cause() != OpenCause.TRANSACTION) {
            return shared;
        }
        return new Answer(callers.lookForOnOwnConnection(key), shared.cause(), shared.why());
    }

    public CompletableFuture<List<Answer>> start(List<Object> keys) {
        return start(keys, true);
    }

    private CompletableFuture<List<Answer>> start(List<Object> keys, boolean mayWait) {
        boolean atOnce = log != null && log.vouchesAtOnce();
        if (!mayWait && !atOnce) {
            return passAll(keys, ON_EVENT_LOOP);
        }
        Holding holding = holding();
        if (holding == Holding.TRANSACTION) {
            return passAll(keys, inTransaction());
        }
        if (keys.size() > MOST_KEYS_OF_A_CALL) {
            return passAll(keys, TOO_MANY_KEYS);
        }
        String noConnection = holding == Holding.CONNECTION ? source.whyNoConnectionInHand() : null;
        if (noConnection != null) {
            String why = "the caller holds a connection" + transactionName() + ", and " + noConnection;
            return passAll(keys, Answer.unsure(OpenCause.TRANSACTION, why));
        }
        Asker asker = holding == Holding.CONNECTION ? Asker.CALLER_WITH_CONNECTION : Asker.CALLER;
        long began = scheduler.now();
        CompletableFuture<List<Answer>> answers = log == null
                ? ask(asker, keys, new Answer[keys.size()])
                : log.ask(keys, atOnce, asker == Asker.CALLER_WITH_CONNECTION)
                        .thenCompose(byLog -> askRest(asker, keys, byLog, mayWait && scheduler.now() - began < QUICK));
        return answers.isDone()
                ? answers
                : answers.thenApply(all -> {
                    counters.confirmationWaits.increment();
                    counters.confirmationWaitTime.add(scheduler.now() - began);
                    return all;
                });
    }

    private CompletableFuture<List<Answer>> askRest(Asker asker, List<Object> keys, Presence[] byLog, boolean mayWait) {
        Answer[] answers = new Answer[keys.size()];
        Arrays.setAll(answers, i -> switch (byLog[i]) {
            case ABSENT -> VOUCHED;
            case PRESENT -> LOGGED;
            case UNSURE -> mayWait ? null : Answer.of(Presence.UNSURE);
        });
        return ask(asker, keys, answers);
    }

    /** Whether the current thread sees only committed rows, which are all that the key log can speak for. */
    public boolean callerHasNotWritten() {
        return holding() != Holding.TRANSACTION;
    }

    /** For a check that no caller waits for. */
    public CompletableFuture<List<Answer>> askForGuard(List<Object> keys) {
        int count = Math.min(keys.size(), MOST_KEYS_OF_A_CALL);
        return ask(Asker.GUARD, keys.subList(0, count), new Answer[count]);
    }

    /** Fills in the answers that are still null. */
    private CompletableFuture<List<Answer>> ask(Asker asker, List<Object> keys, Answer[] answers) {
        Arrays.setAll(
                answers, i -> answers[i] != null || source.canLookFor(keys.get(i)) ? answers[i] : unfit(keys.get(i)));
        int[] askable =
                IntStream.range(0, keys.size()).filter(i -> answers[i] == null).toArray();
        List<CompletableFuture<Void>> parts = new ArrayList<>();
        for (int from = 0; from < askable.length; from += Confirmer.MOST_KEYS) {
            int[] part = Arrays.copyOfRange(askable, from, Math.min(askable.length, from + Confirmer.MOST_KEYS));
            parts.add(confirmer
                    .ask(asker, Arrays.stream(part).mapToObj(keys::get).toList())
                    .thenAccept(found -> {
                        for (int i = 0; i < part.length; i++) {
                            answers[part[i]] = Answer.of(found[i]);
                        }
                    }));
        }
        return CompletableFuture.allOf(parts.toArray(CompletableFuture[]::new)).thenApply(done -> List.of(answers));
    }

    /** For a key that the key format or the source can do nothing with. */
    public static Answer unfit(Object key) {
        return Answer.unsure(
                OpenCause.KEY,
                "the key, a " + key.getClass().getName() + ", does not fit the column; give key the value as the column"
                        + " stores it, or validate keys before the lookup");
    }

    /** For the current thread, whose transaction may have written. */
    public Answer inTransaction() {
        String why = callers.isMarkedReadOnly()
                ? " that is marked read-only, but that is serializable, or not known to be free of writes; "
                : " that may have written, and so may see rows that the guard cannot; make it"
                        + " @Transactional(readOnly = true), or ";
        return Answer.unsure(
                OpenCause.TRANSACTION,
                "the caller is in a transaction" + transactionName() + why + "guard the method that begins it, if that"
                        + " writes nothing for a missing key");
    }

    private String transactionName() {
        String name = callers.transactionName();
        return name == null ? "" : " (" + name + ")";
    }

    private Holding holding() {
        try {
            return callers.holding();
        } catch (RuntimeException | LinkageError cannotTell) {
            return Holding.TRANSACTION;
        }
    }

    private static CompletableFuture<List<Answer>> passAll(List<Object> keys, Answer answer) {
        return CompletableFuture.completedFuture(Collections.nCopies(keys.size(), answer));
    }

    public boolean arePossible() {
        return source.canConfirm();
    }

    public boolean arePaused() {
        return confirmer.whyPaused() != null;
    }

    /** Why no key is confirmed now although the source should be able to, in words for an operator; or null. */
    public @Nullable String whyNotConfirming() {
        String unable = whySourceCannotConfirm();
        return unable != null ? unable : confirmer.whyPaused();
    }

    public @Nullable String whySourceCannotConfirm() {
        String unable = source.whyItCannotConfirm();
        return unable == null
                ? null
                : "the source cannot confirm keys: " + unable
                        + "; guard another column, or set sharing to redis or none"
                        + " if only this application writes the table";
    }
}
