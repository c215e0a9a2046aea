package dev.bloomguard.internal.engine;

import dev.bloomguard.internal.MissMemory;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The remembered misses of all the methods that one guard serves. */
final class MissMemories {

    private final List<MissMemory> memories = new CopyOnWriteArrayList<>();

    void register(MissMemory memory) {
        memories.add(memory);
    }

    void forget(long hash) {
        for (MissMemory memory : memories) {
            memory.forget(hash);
        }
    }

    void forgetAll() {
        memories.forEach(MissMemory::forgetAll);
    }
}
