package dev.bloomguard.sharing.internal;

/**
 * A member, as the server lists it.
 *
 * @param promised whether it has promised in this epoch, and that promise has not run out; otherwise it is overdue
 * @param until the end of its promise, or the time from which its give-up counts, in the server's milliseconds
 * @param format the id of its key format, or empty while it has none
 */
public record Peer(String id, boolean promised, long until, long giveUpMillis, long leaseMicros, String format) {

    /** Whether the two cannot rely on each other's keys. */
    boolean differsFrom(Peer other) {
        return leaseMicros != other.leaseMicros
                || (!format.isEmpty() && !other.format.isEmpty() && !format.equals(other.format));
    }
}
