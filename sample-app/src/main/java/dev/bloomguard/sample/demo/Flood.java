package dev.bloomguard.sample.demo;

/**
 * How far one flood has come.
 *
 * @param startedAt milliseconds since 1970
 * @param careful whether the guard was careful when the flood began
 * @param planned the number of lookups that was asked for
 * @param queries all that this instance sent during the flood
 * @param guardStatements those of the queries that the guard sent
 */
record Flood(
        long number,
        long startedAt,
        boolean guarded,
        boolean careful,
        long planned,
        Stage stage,
        long lookups,
        long queries,
        long guardStatements) {

    enum Stage {
        RUNNING,
        /** The flood made all its lookups, or as many as its time allowed. */
        DONE,
        /** A lookup failed. */
        FAILED,
        /** The application stopped first. */
        INTERRUPTED
    }

    Flood at(Stage stage, long lookups, long queries, long guardStatements) {
        return new Flood(number, startedAt, guarded, careful, planned, stage, lookups, queries, guardStatements);
    }
}
