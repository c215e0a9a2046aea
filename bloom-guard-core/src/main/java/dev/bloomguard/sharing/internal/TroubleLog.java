package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Writes one warning when a guard's trouble with sharing begins, and one line when it ends. */
final class TroubleLog {

    static final Logger LOG = System.getLogger("dev.bloomguard.sharing");

    /** Slowness comes and goes with the load, and must not fill the log. */
    private static final long BETWEEN_WARNINGS_OF_SLOWNESS = MINUTES.toNanos(10);

    private final String guard;
    private boolean troubleIsLogged;
    private long nextWarningOfSlowness;

    TroubleLog(String guard) {
        this.guard = guard;
    }

    /** Takes what is wrong after an exchange. Either may be null. */
    synchronized void note(@Nullable String trouble, @Nullable String slowness) {
        if (troubleIsLogged != (trouble != null)) {
            troubleIsLogged = trouble != null;
            if (trouble != null) {
                warn(trouble);
            } else {
                LOG.log(Level.INFO, "Guard '" + guard + "' shares its keys again");
            }
        } else if (trouble == null && slowness != null && Timing.now() >= nextWarningOfSlowness) {
            nextWarningOfSlowness = Timing.now() + BETWEEN_WARNINGS_OF_SLOWNESS;
            warn(slowness);
        }
    }

    private void warn(String cause) {
        LOG.log(Level.WARNING, "Guard '" + guard + "' does not trust its filter for now: " + cause);
    }
}
