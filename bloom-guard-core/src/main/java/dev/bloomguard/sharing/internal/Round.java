package dev.bloomguard.sharing.internal;

import dev.bloomguard.sharing.internal.Transport.Pipeline;
import java.util.HashMap;
import java.util.Map;

/**
 * The calls that are due at one moment. Those that somebody waits for get a pipeline of their own, because a client may
 * hold back a pipeline's answers until it has the last.
 */
final class Round {

    private record Route(Transport transport, boolean awaited) {}

    private final Map<Route, Pipeline> pipelines = new HashMap<>();
    private int calls;

    /** The pipeline for one more call. */
    Pipeline pipeline(Transport transport, boolean awaited) {
        calls++;
        return pipelines.computeIfAbsent(new Route(transport, awaited), route -> transport.newPipeline());
    }

    /** How many calls the round has. It no longer changes once the round is sent. */
    int calls() {
        return calls;
    }

    void send() {
        for (boolean awaited : new boolean[] {true, false}) {
            pipelines.forEach((route, pipeline) -> {
                if (route.awaited == awaited) {
                    pipeline.send();
                }
            });
        }
    }
}
