package dev.bloomguard.spring.internal.redis;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The Redis keys whose last call through Lettuce has timed out. Lettuce keeps every command for a silent node in memory
 * until the node is back, even a cancelled one, so a long outage would fill the heap. Calls for such a key therefore
 * wait here, where they can be dropped, until Redis has answered a tiny probe. The probes grow rarer as the silence lasts.
 */
final class SilentKeys {

    private static final long SHORTEST_PAUSE = Duration.ofMillis(500).toNanos();
    private static final long LONGEST_PAUSE = Duration.ofSeconds(30).toNanos();

    private final Consumer<PendingCall> sendAgain;

    /** Guarded by this object's monitor, which is never held while anything is sent. */
    private final Map<String, Silence> silences = new HashMap<>();

    SilentKeys(Consumer<PendingCall> sendAgain) {
        this.sendAgain = sendAgain;
    }

    synchronized void add(String key) {
        silences.computeIfAbsent(key, unused -> new Silence());
    }

    /** Keeps the call and returns true if its key is silent. It then runs {@code probe}, if one is due. */
    boolean holdBack(PendingCall call, Runnable probe) {
        boolean probeIsDue;
        synchronized (this) {
            Silence silence = silences.get(call.key());
            if (silence == null) {
                return false;
            }
            silence.held.removeIf(PendingCall::isOver);
            silence.held.add(call);
            probeIsDue = silence.takeProbe();
        }
        if (probeIsDue) {
            probe.run();
        }
        return true;
    }

    void release(String key) {
        Silence ended;
        synchronized (this) {
            ended = silences.remove(key);
        }
        if (ended != null) {
            ended.held.forEach(sendAgain);
        }
    }

    private static final class Silence {

        final List<PendingCall> held = new ArrayList<>();
        private long nextProbeAt = System.nanoTime();
        private long pause = SHORTEST_PAUSE;

        boolean takeProbe() {
            long now = System.nanoTime();
            if (now - nextProbeAt < 0) {
                return false;
            }
            nextProbeAt = now + pause;
            pause = Math.min(2 * pause, LONGEST_PAUSE);
            return true;
        }
    }
}
