package dev.bloomguard;

import java.util.List;

/**
 * A source that can also be asked about particular keys. Its guard confirms absent keys with it whenever the filter is
 * in doubt, instead of passing them, and rechecks the keys that it has rejected.
 */
public interface QueryableKeySource extends KeySource {

    /**
     * Says of each key whether it exists now, in the order of the keys. It must see every row that was committed before
     * this call, so ask the primary database and not a replica or a cache.
     *
     * <p>A guard makes one call at a time, on a thread of its own, with at most 1,024 keys and no null. The keys are as
     * callers gave them, so they may be of any type. If this method throws, or takes about a second, the keys pass.
     *
     * @return false only for a key that is certainly absent; the guard adds every other key to its filter
     */
    boolean[] exist(List<Object> keys) throws Exception;
}
