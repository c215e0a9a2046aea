package dev.bloomguard.spring.internal.access;

/** Answers from the properties alone, before any guard is built. It is a bean that a {@link DataAccess} may inject. */
@FunctionalInterface
public interface GuardSharing {

    /** False for a guard that confirms every absent key with its database, and so need not be told of writes. */
    boolean learnsWrites(String guardName);
}
