package dev.bloomguard.spring.internal.catalog;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Sums up the {@link Findings} of all guards of one framework, so that its hook need not ask each about every select. */
public final class FindingsIndex {

    private final AtomicInteger version = new AtomicInteger();
    private volatile Predicate<String> callsWriter = KeyWriters.callOf(Set.of());

    /** Guarded by this. */
    private final Set<String> routines = new HashSet<>();

    public Findings newFindings() {
        return new Findings(this);
    }

    /** Changes after each check, so that a hook knows when to forget the answers that it remembers. */
    public int version() {
        return version.get();
    }

    /** Whether the SQL calls a function that may store the keys of some guard. */
    public boolean callsWriter(String sql) {
        return callsWriter.test(sql);
    }

    synchronized void changed(Set<String> writingRoutines) {
        if (routines.addAll(writingRoutines)) {
            callsWriter = KeyWriters.callOf(routines);
        }
        version.incrementAndGet();
    }
}
