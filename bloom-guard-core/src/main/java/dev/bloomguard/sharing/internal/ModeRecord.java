package dev.bloomguard.sharing.internal;

import static dev.bloomguard.sharing.internal.Timing.NEVER;

import dev.bloomguard.sharing.internal.Transport.Failure;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a copy of the fleet's mode under a key of its own. Running members hear of the mode through the guard's hash, but
 * release 0.1.0 deletes that hash at each epoch. So the copy is read once at the start, and written after a change and
 * after each new epoch, which may mean that Redis has lost its data. The member's monitor guards this class too.
 */
final class ModeRecord implements Conversation {

    private final String guard;
    private final Member member;
    private final Transport transport;
    private final ExchangeLoop loop;
    private final Consumer<Runnable> changeMember;
    private final List<CompletableFuture<Void>> waiting = new ArrayList<>();
    private volatile long dueAt = NEVER;
    private @Nullable Notice stored;
    private String storedInEpoch = "";
    private boolean inFlight;
    private boolean tried;
    private long pausedUntil;

    /** The last argument runs a change under the member's monitor, and then calls {@link #plan}. */
    ModeRecord(String guard, Member member, Transport transport, ExchangeLoop loop, Consumer<Runnable> changeMember) {
        this.guard = guard;
        this.member = member;
        this.transport = transport;
        this.loop = loop;
        this.changeMember = changeMember;
    }

    boolean hasTried() {
        return tried;
    }

    /** Completes the future once both the guard's hash and the copy have the mode that the member knows. */
    void completeWhenStored(CompletableFuture<Void> future) {
        waiting.removeIf(CompletableFuture::isDone);
        waiting.add(future);
    }

    void plan() {
        Notice known = member.notices.mode();
        boolean upToDate = stored != null
                && stored.time() >= known.time()
                && (known.equals(Notice.NONE) || storedInEpoch.equals(member.epoch()));
        dueAt = inFlight || upToDate ? NEVER : pausedUntil;
        loop.wakeBy(dueAt);
        if (upToDate && !waiting.isEmpty() && member.notices.modeIsShared()) {
            waiting.forEach(future -> loop.learn(() -> future.complete(null)));
            waiting.clear();
        }
    }

    @Override
    public long dueAt() {
        return dueAt;
    }

    @Override
    public void proceed(Round round) {
        changeMember.accept(() -> {
            Notice sent = member.notices.mode();
            String epoch = member.epoch();
            var unused = round.pipeline(transport, false)
                    .storeMode(guard, sent)
                    .whenComplete((kept, thrown) -> changeMember.accept(() -> answered(sent, epoch, kept, thrown)));
            inFlight = true;
        });
    }

    private void answered(Notice sent, String epoch, Notice kept, @Nullable Throwable thrown) {
        inFlight = false;
        tried = true;
        if (thrown != null && !Failure.of(thrown).isForbidden()) {
            pausedUntil = Timing.nextRetry(Timing.now());
            return;
        }
        stored = thrown == null ? kept : sent;
        storedInEpoch = epoch;
        if (stored.time() > member.notices.mode().time()) {
            member.notices.hearMode(stored);
        }
        if (thrown != null && !sent.equals(Notice.NONE)) {
            TroubleLog.LOG.log(
                    Level.WARNING,
                    "Guard '" + guard + "' may forget the mode of its fleet while no instance runs, because the ACL of"
                            + " Redis refuses the key for it. Allow every key under the key prefix.");
        }
    }
}
