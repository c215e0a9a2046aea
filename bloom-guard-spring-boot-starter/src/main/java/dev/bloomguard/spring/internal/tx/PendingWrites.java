package dev.bloomguard.spring.internal.tx;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The keys that one transaction, or one call without a transaction, adds: one write for each guard. */
public final class PendingWrites {

    private static final int MAX_KEY_PARTS = 32;

    private final Map<GuardAccess, Write> writes = new LinkedHashMap<>();

    /** The guard's write, which is begun if need be. */
    public synchronized Write to(GuardAccess guard) {
        return writes.computeIfAbsent(guard, GuardAccess::write);
    }

    /** Adds a key, or each of many. */
    public void add(GuardAccess guard, @Nullable Object key) {
        Write write = to(guard);
        if (key == null || !ManyKeys.isType(key.getClass())) {
            write.add(key);
            return;
        }
        // A list may be several keys or one composite key. Adding both readings costs at most a false positive.
        List<@Nullable Object> elements = ManyKeys.listOf(key);
        boolean mayBeComposite = elements.size() <= MAX_KEY_PARTS && guard.hash(elements) != CANNOT_TELL;
        if (mayBeComposite) {
            write.add(elements);
        }
        for (Object element : elements) {
            if (!mayBeComposite || guard.hash(element) != CANNOT_TELL) {
                write.add(element);
            }
        }
    }

    /** Waits once, until every instance passes the keys so far. Throws if writes are refused. */
    public void share() {
        Write.shareAll(snapshot());
    }

    public void close() {
        snapshot().forEach(Write::close);
    }

    private synchronized List<Write> snapshot() {
        return List.copyOf(writes.values());
    }
}
