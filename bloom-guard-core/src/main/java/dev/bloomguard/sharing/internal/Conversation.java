package dev.bloomguard.sharing.internal;

/** A series of calls to the server, one at a time, which the {@link ExchangeLoop} starts as they fall due. */
interface Conversation {

    /** When the next call is due, or {@link Timing#NEVER}. The loop asks often, so this takes no lock. */
    long dueAt();

    /** Adds the next call to the round if it is still due, and otherwise moves {@link #dueAt} on. Never blocks. */
    void proceed(Round round);
}
