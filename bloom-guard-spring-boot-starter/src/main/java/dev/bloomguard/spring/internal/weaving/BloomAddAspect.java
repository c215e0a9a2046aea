package dev.bloomguard.spring.internal.weaving;

import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;

/** Weaves {@code @BloomAdd}. {@link BloomGuardedAspect} declares the order. */
@Aspect
public final class BloomAddAspect {

    private static final BloomAddAspect INSTANCE = new BloomAddAspect();

    private BloomAddAspect() {}

    /** Woven code calls this. The compile-time weaver does not generate it for an aspect in a library. */
    public static BloomAddAspect aspectOf() {
        return INSTANCE;
    }

    @Around("execution(@dev.bloomguard.spring.BloomAdd * *(..))"
            + " || execution(@dev.bloomguard.spring.BloomAdd.List * *(..))")
    public @Nullable Object add(ProceedingJoinPoint execution) throws Throwable {
        return WovenContext.add(new WovenCall(execution));
    }
}
