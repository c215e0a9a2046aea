package dev.bloomguard.benchmarks.flood;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.bloomguard.benchmarks.setup.Trial;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;

/**
 * The real traffic beside a flood. It comes at a fixed rate, however slow the pod is: lookups of old products, and new
 * products that are each looked up as soon as they are stored.
 */
final class Customers {

    static final int PRODUCTS = Trial.scaled(500_000);

    private static final int OLD_EVERY_MILLIS = 10;
    private static final int NEW_EVERY_MILLIS = 50;

    // No product is asked for twice in a run, so none comes from the sample's cache.
    private static final AtomicLong oldProducts = new AtomicLong();
    private static final AtomicLong newProducts = new AtomicLong();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService callers = Executors.newCachedThreadPool();
    private final Queue<Long> waits = new ConcurrentLinkedQueue<>();
    private final LongAdder written = new LongAdder();
    private final LongAdder rejected = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private final Pod pod;
    private volatile Predicate<String> writer;

    /**
     * @param rejected lookups of an existing row that ended in 404
     * @param errors those that ended in another error, or not in time
     */
    record Experience(long written, long rejected, long errors, double p99Millis) {}

    /** Starts to look products up on the pod. The writer stores a new product, and says whether it did. */
    Customers(Pod pod, Predicate<String> writer) {
        this.pod = pod;
        this.writer = writer;
        every(OLD_EVERY_MILLIS, () -> lookUp("SKU-" + (oldProducts.incrementAndGet() * 7_919 % PRODUCTS + 1)));
        every(NEW_EVERY_MILLIS, this::addProduct);
    }

    static String newSku() {
        return "NEW-" + newProducts.incrementAndGet();
    }

    void writeThrough(Predicate<String> writer) {
        this.writer = writer;
    }

    private void every(int millis, Runnable call) {
        var unused = timer.scheduleAtFixedRate(() -> callers.execute(call), 0, millis, MILLISECONDS);
    }

    private void addProduct() {
        String sku = newSku();
        if (writer.test(sku)) {
            written.increment();
            lookUp(sku);
        }
    }

    private void lookUp(String sku) {
        long start = System.nanoTime();
        int status = pod.lookUp(sku);
        waits.add(System.nanoTime() - start);
        if (status != HttpURLConnection.HTTP_OK) {
            (status == HttpURLConnection.HTTP_NOT_FOUND ? rejected : errors).increment();
        }
    }

    /** Starts no more calls, and waits for those that are under way, so that a hung lookup counts too. */
    Experience stop() throws InterruptedException {
        timer.shutdownNow();
        callers.shutdown();
        if (!callers.awaitTermination(1, MINUTES)) {
            throw new IllegalStateException("A call outlasted its time-out.");
        }
        List<Long> sorted = waits.stream().sorted().toList();
        return new Experience(written.sum(), rejected.sum(), errors.sum(), sorted.get(sorted.size() * 99 / 100) / 1e6);
    }
}
