package dev.bloomguard.sharing.internal;

import java.util.Set;

/**
 * An instance's line for the roster of its application.
 *
 * @param guards the names of the guards that it shares; over time, names are only added
 * @param giveUpMillis how long it counts as running once it has fallen silent
 */
public record RosterRequest(String id, Stage stage, Set<String> guards, long giveUpMillis) {

    /** Where an instance is in its life. */
    public enum Stage {
        /** It reads the roster, but its list of guards is not complete, and it does not write yet. */
        STARTING,
        RUNNING,
        /** It has left, or has been silent for its give-up. */
        GONE
    }
}
