package dev.bloomguard.sample;

import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** With a {@link RedissonClient} bean, a product added on one instance is found on every other at once. */
@Configuration(proxyBeanMethods = false)
@Profile("redis")
class RedisConfiguration {

    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson(@Value("${sample.redis}") String address) {
        Config config = new Config();
        config.setLazyInitialization(true); // Start even while Redis is down: the guard then passes every lookup.
        config.useSingleServer().setAddress(address);
        return Redisson.create(config);
    }
}
