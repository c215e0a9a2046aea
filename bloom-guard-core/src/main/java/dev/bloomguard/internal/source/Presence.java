package dev.bloomguard.internal.source;

/** What a source knows of one key. */
public enum Presence {
    /** No lookup could find a row with the key now. */
    ABSENT,
    /** A row has the key. */
    PRESENT,
    /** The source cannot tell, so the key passes and nothing is learned from it. */
    UNSURE
}
