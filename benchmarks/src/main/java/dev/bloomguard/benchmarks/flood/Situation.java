package dev.bloomguard.benchmarks.flood;

/** What is going on while a defence is measured. A killed pod does not come back, so that situation is the last. */
enum Situation {
    /** The flooded pod writes every new row itself. In all other situations the second pod does, until a fault. */
    ONE_POD("one pod"),
    HEALTHY("two pods"),
    OUTSIDE_WRITER("outside writer"),
    REDIS_FLUSHED("Redis flushed"),
    REDIS_STOPPED("Redis stopped"),
    POD_KILLED("pod killed");

    final String title;

    Situation(String title) {
        this.title = title;
    }
}
