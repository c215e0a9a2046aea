package dev.bloomguard.spring.internal;

import java.lang.reflect.Method;

/**
 * Finds the keys of mapped entities. A bean of this type may exist. What it cannot infer safely it refuses with an
 * {@link IllegalArgumentException} that gives the cause and the way out; the caller adds the place.
 */
public interface EntityInference {

    /**
     * Reads a method with a bare {@code @BloomGuarded}. It is asked more than once for a method, and before a lazy
     * repository exists.
     *
     * @param beanType the repository interface, or a proxy class that implements it
     * @param method the method as it is declared with the annotation
     */
    Lookup infer(Class<?> beanType, Method method);

    /** The source of a guard that is configured with {@code entity} and {@code attribute}. */
    EntitySource source(String guardName, String entity, String attribute);

    /** Of the lookups that share a guard name, the first one's source is used. */
    record Lookup(String guardName, int keyParameter, EntitySource source) {}
}
