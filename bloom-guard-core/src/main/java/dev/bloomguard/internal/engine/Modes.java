package dev.bloomguard.internal.engine;

import dev.bloomguard.GuardMode;
import org.jspecify.annotations.Nullable;

/** Switches a guard's mode. The latest word counts, whether it is for this instance or for all. */
record Modes(GuardMode configured, CurrentState state, UnseenRows unseenRows) {

    void set(GuardMode mode) {
        state.change(it -> it.withMode(mode));
        if (mode == GuardMode.OFF) {
            unseenRows.forgetAll();
        }
    }

    /** With null, the guard goes back to its configured mode. A mode that only a later release knows is ignored. */
    void obey(@Nullable String modeForAll) {
        for (GuardMode mode : GuardMode.values()) {
            if (modeForAll == null ? mode == configured : mode.name().equals(modeForAll)) {
                set(mode);
            }
        }
    }
}
