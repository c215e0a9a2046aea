package dev.bloomguard.sample.demo;

import java.util.concurrent.atomic.AtomicLong;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.context.annotation.Role;
import org.springframework.stereotype.Component;

/** Counts each thread's calls that get as far as the cache, which makes a key for every one of them. */
@Component
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class CacheVisits implements CachingConfigurer {
    private static final ThreadLocal<AtomicLong> VISITS = ThreadLocal.withInitial(AtomicLong::new);

    @Override
    public KeyGenerator keyGenerator() {
        return (target, method, arguments) -> {
            VISITS.get().incrementAndGet();
            return SimpleKeyGenerator.generateKey(arguments);
        };
    }

    long ofThisThread() {
        return VISITS.get().get();
    }
}
