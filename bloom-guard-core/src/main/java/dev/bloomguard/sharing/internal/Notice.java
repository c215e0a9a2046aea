package dev.bloomguard.sharing.internal;

/**
 * One value that all members of a guard should have. Whoever holds two keeps the later, so it does not matter how often
 * or how late a notice arrives, and any member can put back one that the server has lost.
 *
 * @param time when it was given, in the server's milliseconds
 * @param value one word, or empty if the notice withdraws the one before
 */
public record Notice(long time, String value) {

    static final Notice NONE = new Notice(0, "");
}
