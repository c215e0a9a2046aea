package dev.bloomguard.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears of each row that was found although its guard had rejected the key, or would have. */
public interface WrongRejectionListener {

    /**
     * Called on one of the guard's workers.
     *
     * @param method the guarded method that found the row, or null if the recheck did
     * @param keys one key; or several, if a call with many keys does not show which of them had a row
     */
    void found(String guardName, @Nullable String method, List<Object> keys);
}
