package dev.bloomguard.spring.instances;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Writers on every instance. The moment one has committed a row, it reads that row on all the instances. */
final class Traffic implements AutoCloseable {

    private static final int WRITERS_PER_INSTANCE = 3;

    final AtomicLong inserts = new AtomicLong();
    final AtomicLong wrongRejections = new AtomicLong();

    private final AtomicLong ids;
    private final List<Instance> instances;
    private final List<CompletableFuture<Void>> writers = new ArrayList<>();
    private volatile boolean stopped;

    Traffic(List<Instance> instances) {
        this(instances, new AtomicLong());
    }

    /** @param ids the last id that is taken */
    Traffic(List<Instance> instances, AtomicLong ids) {
        this.ids = ids;
        this.instances = instances;
        for (int i = 0; i < WRITERS_PER_INSTANCE * instances.size(); i++) {
            Instance writer = instances.get(i % instances.size());
            writers.add(CompletableFuture.runAsync(() -> write(writer), task -> new Thread(task).start()));
        }
    }

    private void write(Instance writer) {
        while (!stopped) {
            long id = ids.incrementAndGet();
            // Absent keys keep every guard rejecting on a fresh lease, which is when it could be wrong.
            instances.forEach(reader -> reader.orders().exists(-id));
            writer.orders().insert(id);
            for (Instance reader : instances) {
                if (!reader.orders().exists(id)) {
                    wrongRejections.incrementAndGet();
                }
            }
            inserts.incrementAndGet();
        }
    }

    /** Throws if any read or write has failed. */
    @Override
    public void close() {
        stopped = true;
        writers.forEach(CompletableFuture::join);
    }
}
