package dev.bloomguard.spring.internal.watch.commit;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The keys that one transaction, or one call without a transaction, adds: one write for each guard. */
public final class PendingWrites {

    private static final int MAX_KEY_PARTS = 32;

    private record Entry(KeyWrites guard, Write write) {}

    /** Replaced under this object's lock. Most transactions write to one guard, so a search beats a map. */
    private volatile List<Entry> entries = List.of();

    /** The calls and the transactions that may still commit a row. The last of them to end closes the writes. */
    private final AtomicInteger holders = new AtomicInteger();

    private volatile @Nullable RuntimeException refusal;

    /** The guard's write, which is begun if need be. */
    public Write to(KeyWrites guard) {
        Write write = find(guard);
        return write != null ? write : begin(guard);
    }

    private @Nullable Write find(KeyWrites guard) {
        for (Entry entry : entries) {
            if (entry.guard().equals(guard)) {
                return entry.write();
            }
        }
        return null;
    }

    private synchronized Write begin(KeyWrites guard) {
        Write write = find(guard);
        if (write == null) {
            write = guard.begin();
            List<Entry> more = new ArrayList<>(entries);
            more.add(new Entry(guard, write));
            entries = more;
        }
        return write;
    }

    /** Adds a key, or each of many. An {@code Iterable} that reading might use up counts as keys that are unknown. */
    public void add(KeyWrites guard, @Nullable Object key) {
        if (key == null) {
            return;
        }
        Write write = to(guard);
        if (!ManyKeys.isType(key.getClass())) {
            write.add(key);
        } else if (ManyKeys.canReadAgain(key)) {
            addMany(guard, write, ManyKeys.listOf(key));
        } else {
            write.addUnknown();
        }
    }

    /** A list may be several keys or one composite key. Adding both readings costs at most a false positive. */
    private static void addMany(KeyWrites guard, Write write, List<@Nullable Object> elements) {
        boolean mayBeComposite =
                !elements.isEmpty() && elements.size() <= MAX_KEY_PARTS && guard.mayInterpret(elements);
        if (mayBeComposite) {
            write.add(elements);
        }
        for (Object element : elements) {
            if (!mayBeComposite || guard.mayInterpret(element)) {
                write.add(element);
            }
        }
    }

    /** Starts to send the keys so far and does not wait, so that their delivery overlaps the rest of the transaction. */
    void sendEarly() {
        for (Entry entry : entries) {
            entry.write().sendEarly();
        }
    }

    /** Waits once, until every instance passes the keys so far. Throws if writes are refused. */
    public void share() {
        List<Entry> all = entries;
        try {
            if (all.size() == 1) {
                all.get(0).write().share().run();
            } else if (!all.isEmpty()) {
                Write.shareAll(all.stream().map(Entry::write).toList());
            }
        } catch (RuntimeException refused) {
            refusal = refused;
            throw refused;
        }
    }

    /** The same, but it also throws if earlier keys were refused, since their rows may be among those to commit. */
    void shareBeforeCommit() {
        share();
        if (refusal != null) {
            throw refusal;
        }
    }

    void hold() {
        holders.incrementAndGet();
    }

    void release() {
        if (holders.decrementAndGet() == 0) {
            takeAll().forEach(entry -> entry.write().close());
        }
    }

    private synchronized List<Entry> takeAll() {
        List<Entry> all = entries;
        entries = List.of();
        return all;
    }
}
