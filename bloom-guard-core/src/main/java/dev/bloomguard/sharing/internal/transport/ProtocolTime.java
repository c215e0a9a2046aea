package dev.bloomguard.sharing.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.UUID;

/** The protocol's clock and fixed times, in nanoseconds, and its arithmetic for clocks that run at slightly different rates. */
public final class ProtocolTime {

    public static final long NEVER = Long.MAX_VALUE;

    /** How long a promise lasts. The scripts have the same number. */
    public static final long PROMISE_MILLIS = 2000;

    public static final long PROMISE = MILLISECONDS.toNanos(PROMISE_MILLIS);

    /** How long a member's early writes wait for its first exchange. */
    public static final long JOIN = SECONDS.toNanos(5);

    /** How long a closed member goes on trying to deliver its keys and to leave. */
    public static final long CLOSE = SECONDS.toNanos(2);

    public static final long HEARTBEAT = MILLISECONDS.toNanos(500);
    public static final long UNSETTLED_HEARTBEAT = MILLISECONDS.toNanos(125);

    /** How long a call waits for its reply, and how long after a failure the next one begins. */
    public static final Duration TIME_OUT = Duration.ofMillis(500);

    public static final long RETRY = MILLISECONDS.toNanos(250);

    private static final long ORIGIN = System.nanoTime();

    private ProtocolTime() {}

    /** The real time, on the one clock that all members of a process share. */
    public static long now() {
        return System.nanoTime() - ORIGIN;
    }

    /** The least that another clock advances while this one advances by so much. */
    public static long shortened(long nanos) {
        return nanos - nanos / 100;
    }

    /** How far this clock must advance for another to have advanced by so much. */
    public static long lengthened(long nanos) {
        return nanos + nanos / 99;
    }

    /** An id for a member or an instance. Processes restored from one checkpoint draw the same numbers, so the clock is mixed in. */
    public static String newId() {
        UUID random = UUID.randomUUID();
        return new UUID(random.getMostSignificantBits(), random.getLeastSignificantBits() ^ System.nanoTime())
                .toString();
    }
}
