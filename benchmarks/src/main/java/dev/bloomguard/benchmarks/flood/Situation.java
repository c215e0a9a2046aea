package dev.bloomguard.benchmarks.flood;

/** What is going on while a defence is measured. A killed pod does not come back, so that situation is the last. */
enum Situation {
    NO_FLOOD("no flood"),
    /** One pod on a server whose buffer pool holds a fifth of the index. */
    LARGE_TABLE("large table"),
    ONE_POD("one pod"),
    /** The second pod writes the new rows, as it does in the faults of Redis. */
    TWO_PODS("two pods"),
    OUTSIDE_WRITER("outside writer"),
    REDIS_FLUSHED("Redis flushed"),
    REDIS_STOPPED("Redis stopped"),
    POD_KILLED("pod killed");

    final String title;

    Situation(String title) {
        this.title = title;
    }

    boolean needsRedis() {
        return this == REDIS_FLUSHED || this == REDIS_STOPPED;
    }
}
