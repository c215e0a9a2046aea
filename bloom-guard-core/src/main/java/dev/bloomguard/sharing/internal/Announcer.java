package dev.bloomguard.sharing.internal;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tells the other instances of a guard what this one has written or decided. The defaults are for having none to tell. */
public interface Announcer {

    /** False if there is never anybody to tell, so that no delivery waits. */
    default boolean reachesOthers() {
        return true;
    }

    /**
     * Starts to tell the others of the keys of one write, and does not wait, so that a transaction can wait for all its
     * guards at once. The arrays never change afterwards.
     */
    default Delivery announce(List<long[]> hashes) {
        return Delivery.NONE;
    }

    /** Makes every instance, this one too, distrust its filter and rebuild. */
    default void rebuildEverywhere() {}

    /** Makes every instance careful, because a row was written around this one. Cheap enough for every such row. */
    default void announceCaught() {}

    /** Tells every instance that an operator has ended the carefulness. */
    default void announceTrust() {}

    /** Sets the mode of every instance, later ones too, or with null clears it. The result completes when it is stored. */
    default CompletableFuture<Void> announceMode(@Nullable String mode) {
        return CompletableFuture.failedFuture(new UnsupportedOperationException(
                "The guard does not share through Redis, so it cannot reach other instances. Switch each of them."));
    }

    /**
     * Stops, within a bounded time. It leaves the members only if no write is open; otherwise the others see it go
     * overdue. A later {@link #announce} joins again.
     */
    default void close(boolean writesAreOpen) {}
}
