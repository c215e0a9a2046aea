package dev.bloomguard.spring.internal.weaving;

import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.DeclarePrecedence;
import org.jspecify.annotations.Nullable;

/**
 * Weaves {@code @BloomGuarded}. AspectJ orders whole aspects, so {@code @BloomAdd}, which belongs on the other side of
 * the transaction, has its own. Neither is a bean, which keeps them out of Spring's proxies.
 */
@Aspect
@DeclarePrecedence("org.springframework.security..*,"
        + " dev.bloomguard.spring.internal.weaving.BloomGuardedAspect,"
        + " (org.springframework.cache..* || org.springframework.transaction..*),"
        + " dev.bloomguard.spring.internal.weaving.BloomAddAspect")
public final class BloomGuardedAspect {

    private static final BloomGuardedAspect INSTANCE = new BloomGuardedAspect();

    private BloomGuardedAspect() {}

    /** Woven code calls this. The compile-time weaver does not generate it for an aspect in a library. */
    public static BloomGuardedAspect aspectOf() {
        return INSTANCE;
    }

    @Around("execution(@dev.bloomguard.spring.BloomGuarded * *(..))")
    public @Nullable Object guard(ProceedingJoinPoint execution) throws Throwable {
        return WovenContext.guard(new WovenCall(execution));
    }
}
