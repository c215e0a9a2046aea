package dev.bloomguard.spring.internal.properties;

/** How a guard learns of new rows. The choice follows from who writes the tables. */
public enum SharingKind {
    /** Log where the guard's key log is installed, and otherwise database. If the source cannot confirm: redis beside a RedissonClient bean, and none if the database is embedded. */
    AUTO,
    /** Only this one instance writes. */
    NONE,
    /** Only instances with the starter write, and they tell each other through Redis. */
    REDIS,
    /** Anyone may write, so the database confirms each absent key. */
    DATABASE,
    /** Anyone may write, and a trigger appends each new key to the key log, which the guard reads. */
    LOG
}
