package dev.bloomguard.internal.engine;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.internal.runtime.Scheduler;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes the keys of rows that somebody has found although the filter lacked them, and passes them on. */
record Findings(
        Scheduler scheduler,
        KeyHasher hasher,
        SourceQueries source,
        LiveFilter filter,
        MissMemories misses,
        Audit audit) {

    /** At least one of the keys has a row, and the guard has rejected them or would have. */
    void report(Finding.Finder finder, @Nullable String method, List<Object> keys) {
        List<Long> hashes = keys.stream().map(hasher::hash).toList();
        hashes.forEach(misses::forget);
        boolean confirmable = source.canConfirm()
                && keys.size() <= Confirmer.MOST_KEYS
                && keys.stream().allMatch(source::canLookFor);
        if (!keys.isEmpty()) {
            audit.report(new Finding(finder, method, List.copyOf(keys), hashes, scheduler.now()), confirmable);
        }
    }

    /**
     * A confirmation has found the key.
     *
     * @param suspicious whether the guard is careful or is checking a finding. The key then goes through the audit, since
     *     learning it at once would hide that it was written around the guard.
     */
    void confirmed(Object key, boolean suspicious) {
        long hash = hasher.hash(key);
        if (suspicious) {
            report(Finding.Finder.CONFIRMATION, null, List.of(key));
        } else if (hash != CANNOT_TELL) {
            filter.addCommitted(hash);
        }
    }
}
