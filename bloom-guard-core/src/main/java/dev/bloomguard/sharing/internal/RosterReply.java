package dev.bloomguard.sharing.internal;

import dev.bloomguard.sharing.internal.RosterRequest.Stage;
import java.util.List;
import java.util.Set;

/**
 * The roster of an application. Times are milliseconds on the server's clock.
 *
 * @param edition changes whenever the roster may have lost a line
 * @param born when this edition began
 * @param forgotten when the last instance went whose line has been dropped since, or 0
 * @param others the instances whose guards differ from the caller's
 */
public record RosterReply(String edition, long now, long born, long forgotten, List<Entry> others) {

    /**
     * One instance.
     *
     * @param at when it last called, or when it went
     */
    public record Entry(String id, Stage stage, long at, long giveUpMillis, Set<String> guards) {}
}
