package dev.bloomguard.internal.engine;

import dev.bloomguard.internal.MissMemory;
import dev.bloomguard.internal.MissTracking;
import dev.bloomguard.internal.runtime.Scheduler;

/** Lets a method remember a miss only if no key that the guard learns can have been missed by it. */
record TrackedMisses(Scheduler scheduler, CurrentState state, LiveFilter filter, MissMemories memories)
        implements MissTracking {

    @Override
    public void register(MissMemory memory) {
        memories.register(memory);
    }

    @Override
    public long now() {
        return scheduler.now();
    }

    @Override
    public void remember(long hash, long callStart, Runnable store) {
        filter.unlessWrittenAround(hash, callStart, () -> {
            if (state.get().trusted()) {
                store.run();
            }
        });
    }
}
