package dev.bloomguard.internal.confirm;

import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.key.KeyFormat;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Answers for keys that the filter lacks by a read of the key log, which spares the database a probe of its index for each. */
public record LogVouching(KeyLog log, CurrentState state, KeyHasher hasher) {

    /** Whether a read that has begun already vouches, so that nobody has to wait. That takes a lag. */
    boolean vouchesAtOnce() {
        State current = state.get();
        return current.trusted() && log.vouches(current.generation(), false);
    }

    /**
     * The result never fails. A key is absent if the filter still lacks it after the read, and present if the read brought it.
     * Any other is unsure, and left to a confirmation.
     *
     * @param atOnce what {@link #vouchesAtOnce} gave during this call
     */
    CompletableFuture<Presence[]> ask(List<Object> keys, boolean atOnce, boolean holdsConnection) {
        State before = state.get();
        Presence[] answers = SourceClient.unsure(keys.size());
        if (!log.mayVouch(before.generation()) || !before.trusted()) {
            return CompletableFuture.completedFuture(answers);
        }
        // A key that the filter has comes here because it missed the last time, so the log has nothing to say about it.
        long[] lacked = keys.stream()
                .mapToLong(hasher::hash)
                .map(hash -> hash == KeyFormat.CANNOT_TELL || before.filter().mightContain(hash)
                        ? KeyFormat.CANNOT_TELL
                        : hash)
                .toArray();
        boolean needsRead = Arrays.stream(lacked).anyMatch(hash -> hash != KeyFormat.CANNOT_TELL);
        CompletableFuture<Boolean> read = atOnce || !needsRead
                ? CompletableFuture.completedFuture(log.vouches(before.generation(), false))
                : log.read(before.generation(), holdsConnection);
        return read.thenApply(vouched -> {
            State after = state.get();
            for (int i = 0; i < lacked.length; i++) {
                if (vouched
                        && after.trusted()
                        && after.generation() == before.generation()
                        && lacked[i] != KeyFormat.CANNOT_TELL) {
                    answers[i] = after.filter().mightContain(lacked[i]) ? Presence.PRESENT : Presence.ABSENT;
                }
            }
            return answers;
        });
    }
}
