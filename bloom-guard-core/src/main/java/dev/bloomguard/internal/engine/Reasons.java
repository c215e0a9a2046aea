package dev.bloomguard.internal.engine;

import dev.bloomguard.GuardMode;
import dev.bloomguard.sharing.internal.Voucher;
import org.jspecify.annotations.Nullable;

/** Says in words for an operator why a guard does not work as it is configured to. */
record Reasons(Settings settings, Voucher voucher, SourceQueries source, ConfirmationPause pause) {

    /** Null if the guard works as configured. */
    @Nullable
    String whyNotRejecting(State state) {
        if (state.mode() == GuardMode.OFF) {
            return "the mode is off";
        }
        Doubt first = state.firstDoubt();
        String doubt = first != null ? state.doubts().get(first) : voucher.doubt(state.generation());
        if (state.mode() == GuardMode.SHADOW) {
            return doubt != null ? doubt : "the mode is shadow";
        }
        String trouble = whyNotConfirming();
        if (doubt == null) {
            return state.careful() || !settings.filterMayReject() ? trouble : null;
        }
        if (!state.mayConfirm()) {
            return doubt;
        }
        if (trouble != null) {
            return doubt + "; and " + trouble;
        }
        return source.canConfirm() ? doubt + "; meanwhile the source confirms absent keys" : doubt;
    }

    @Nullable
    String whyNotConfirming() {
        String unable = source.whyItCannotConfirm();
        return unable != null ? "the source cannot confirm keys: " + unable : pause.reason();
    }
}
