package dev.bloomguard.benchmarks.flood;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * The real traffic beside a flood. It comes at a fixed rate, however slow the pod is: lookups of old products, and new
 * products that are each looked up as soon as they are stored, and once more a little later.
 */
final class Customers {

    static final int PRODUCTS = 1_000_000;

    private static final int OLD_EVERY_MILLIS = 10;
    private static final int NEW_EVERY_MILLIS = 50;
    private static final int AGAIN_AFTER_MILLIS = 2_000;

    // No product is asked for twice in a run, so each costs exactly one query when it is first found.
    private static final AtomicLong oldProducts = new AtomicLong();
    private static final AtomicLong newProducts = new AtomicLong();

    // After the stop, a call that is still under way plans no second lookup.
    private final ScheduledExecutorService timer =
            new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
    private final ExecutorService callers = Executors.newCachedThreadPool();
    private final Pod pod;
    private volatile Predicate<String> writer;

    // Guarded by this.
    private final List<Long> waits = new ArrayList<>();
    private long neededQueries;
    private long written;
    private long rejectedRows;

    /**
     * Running totals.
     *
     * @param neededQueries the pod's statements that no defence could save: finding and inserting real rows
     */
    record Totals(int lookups, long neededQueries, long written, long rejectedRows) {}

    /** Starts to look products up on the pod. New ones are added through the other, which may be the same. */
    Customers(Pod pod, Pod writingPod) {
        this.pod = pod;
        this.writer = writingPod.equals(pod) ? this::addThroughThePod : writingPod::add;
        every(OLD_EVERY_MILLIS, this::lookUpOldProduct);
        every(NEW_EVERY_MILLIS, this::addProduct);
    }

    static String newSku() {
        return "NEW-" + newProducts.incrementAndGet();
    }

    /** The writer stores a new product, and says whether it did. */
    void writeThrough(Predicate<String> writer) {
        this.writer = writer;
    }

    boolean addThroughThePod(String sku) {
        boolean stored = pod.add(sku);
        count(stored, false);
        return stored;
    }

    private void every(int millis, Runnable call) {
        var unused = timer.scheduleAtFixedRate(() -> callers.execute(call), 0, millis, MILLISECONDS);
    }

    private void lookUpOldProduct() {
        boolean found = lookUp("SKU-" + (oldProducts.incrementAndGet() * 7_919 % PRODUCTS + 1));
        count(found, !found);
    }

    private void addProduct() {
        String sku = newSku();
        if (!writer.test(sku)) {
            return;
        }
        synchronized (this) {
            written++;
        }
        boolean found = lookUp(sku);
        count(found, !found);
        Runnable again = () -> {
            boolean foundAgain = lookUp(sku);
            // A product that was found before comes from the cache, and a row counts as rejected only once.
            count(!found && foundAgain, found && !foundAgain);
        };
        var unused = timer.schedule(() -> callers.execute(again), AGAIN_AFTER_MILLIS, MILLISECONDS);
    }

    private boolean lookUp(String sku) {
        long start = System.nanoTime();
        boolean found = pod.finds(sku);
        long wait = System.nanoTime() - start;
        synchronized (this) {
            waits.add(wait);
        }
        return found;
    }

    private synchronized void count(boolean neededQuery, boolean rejectedRow) {
        neededQueries += neededQuery ? 1 : 0;
        rejectedRows += rejectedRow ? 1 : 0;
    }

    synchronized Totals totals() {
        return new Totals(waits.size(), neededQueries, written, rejectedRows);
    }

    /** Of the lookups that have ended since those totals. */
    synchronized double p99MillisSince(Totals since) {
        List<Long> sorted = waits.stream().skip(since.lookups()).sorted().toList();
        return sorted.get(sorted.size() * 99 / 100) / 1e6;
    }

    /** Starts no more calls, and waits for those that are under way, so that a hung lookup counts too. */
    void stop() throws InterruptedException {
        timer.shutdownNow();
        callers.shutdown();
        if (!callers.awaitTermination(1, MINUTES)) {
            throw new IllegalStateException("A call outlasted its time-out.");
        }
    }
}
