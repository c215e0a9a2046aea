package dev.bloomguard.filter.internal;

/** A filter does not fit the heap. */
public final class FilterTooLargeException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    public FilterTooLargeException(long bytes) {
        super("The filter needs " + (bytes >> 20) + " MiB, which does not fit: the heap is "
                + (Runtime.getRuntime().maxMemory() >> 20) + " MiB in all, and one filter is at most 16 GiB."
                + " Expect fewer keys, raise the error rate, or raise -Xmx.");
    }
}
