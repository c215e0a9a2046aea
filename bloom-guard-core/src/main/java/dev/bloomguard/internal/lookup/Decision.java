package dev.bloomguard.internal.lookup;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.sharing.internal.Voucher;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides on one key from what this instance knows, without asking the source. It takes no lock and has no side effects.
 *
 * <pre>
 * the filter has the key?                 yes: pass
 * the filter is known to be current?      yes: reject
 * the source can confirm?                 yes: ask it; no: pass
 * </pre>
 *
 * <p>Under the default sharing nothing vouches for the filter, since anyone may write the table. So the second answer is
 * always no, and the filter only spares the confirmation of keys that exist. A key log says yes here only if the guard has a
 * lag. Otherwise its read takes the place of the confirmation.
 */
public final class Decision {

    /** The step that decided. */
    public enum Step {
        FILTER_HAS_KEY,
        FILTER_LACKS_KEY,
        ASK_SOURCE,
        /** The key format cannot interpret the key. */
        UNINTERPRETABLE,
        /** The filter may not reject, and the source may not or cannot confirm. */
        OPEN
    }

    /** A change of the state is rare, so that a third within one decision counts as a doubt. */
    private static final int ATTEMPTS = 3;

    private final CurrentState state;
    private final KeyHasher hasher;
    private final Voucher voucher;
    private final BooleanSupplier sourceCanConfirm;
    private final @Nullable BooleanSupplier callerHasNotWritten;

    /** @param callerHasNotWritten null unless the voucher is a key log, which cannot know the rows of an open transaction */
    public Decision(
            CurrentState state,
            KeyHasher hasher,
            Voucher voucher,
            BooleanSupplier sourceCanConfirm,
            @Nullable BooleanSupplier callerHasNotWritten) {
        this.callerHasNotWritten = callerHasNotWritten;
        this.state = state;
        this.hasher = hasher;
        this.voucher = voucher;
        this.sourceCanConfirm = sourceCanConfirm;
    }

    @SuppressWarnings("ReferenceEquality") // Every change makes a new state.
    public Step decide(long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss) {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            State current = state.get();
            if (!current.trusted() || hash == CANNOT_TELL) {
                break;
            }
            long arrivals = state.arrivals();
            if (mightExist(current, hash, rememberedMiss)) {
                return Step.FILTER_HAS_KEY;
            }
            // Only a would-be rejection asks, so a present key never costs a call to Redis.
            if (!isCurrent(current, hash, mayWait, rememberedMiss != null)) {
                break;
            }
            // The key may have arrived with the very exchange that vouched.
            boolean arrived = state.arrivals() != arrivals && mightExist(current, hash, rememberedMiss);
            // If the filter was swapped meanwhile, that key went into the new one.
            if (state.get() == current) {
                return arrived ? Step.FILTER_HAS_KEY : Step.FILTER_LACKS_KEY;
            }
        }
        return decideInDoubt(hash, rememberedMiss);
    }

    private boolean isCurrent(State current, long hash, BooleanSupplier mayWait, boolean remembersMisses) {
        if (callerHasNotWritten == null) {
            return voucher.vouches(current.generation(), false)
                    || (mayWait.getAsBoolean() && voucher.vouches(current.generation(), true));
        }
        // The transaction of a caller that may not wait, such as a Mono's, does not show on this thread. And the log
        // tells of
        // new keys, but not of every change that may end a remembered miss.
        return voucher.vouches(current.generation(), false)
                && mayWait.getAsBoolean()
                && callerHasNotWritten.getAsBoolean()
                && !(remembersMisses && current.filter().mightContain(hash));
    }

    /** The filter is only a hint now. */
    private Step decideInDoubt(long hash, @Nullable BooleanSupplier rememberedMiss) {
        State current = state.get();
        boolean uninterpretable = hash == CANNOT_TELL && hasher.knowsFormat();
        if (!current.mayConfirm() || !sourceCanConfirm.getAsBoolean()) {
            return uninterpretable && current.trusted() ? Step.UNINTERPRETABLE : Step.OPEN;
        }
        if (uninterpretable) {
            return Step.UNINTERPRETABLE;
        }
        return hash != CANNOT_TELL && mightExist(current, hash, rememberedMiss) ? Step.FILTER_HAS_KEY : Step.ASK_SOURCE;
    }

    private static boolean mightExist(State current, long hash, @Nullable BooleanSupplier rememberedMiss) {
        return current.filter().mightContain(hash) && (rememberedMiss == null || !rememberedMiss.getAsBoolean());
    }
}
