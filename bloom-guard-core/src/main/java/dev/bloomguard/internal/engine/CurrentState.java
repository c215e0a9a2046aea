package dev.bloomguard.internal.engine;

import java.util.function.UnaryOperator;

/** The one reference to a guard's {@link State}. Readers take no lock, and no other lock is taken under this one. */
final class CurrentState {

    private volatile State state;

    CurrentState(State initial) {
        this.state = initial;
    }

    State get() {
        return state;
    }

    /** Returns the state from before the change. */
    synchronized State change(UnaryOperator<State> change) {
        State before = state;
        state = change.apply(before);
        return before;
    }
}
