package dev.bloomguard;

/** What a guard does with its verdicts. In every mode it goes on learning and sharing keys. */
public enum GuardMode {
    /** Rejects keys that do not exist. */
    ENFORCE,
    /** Passes every call, and counts the rejections that it would make and those that would be wrong. */
    SHADOW,
    /** Passes every call. */
    OFF
}
