package dev.bloomguard.spring.internal.actuate;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.autoconfigure.BloomGuardAutoConfiguration;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Sets up the meters, the endpoint and health. Boot 4 moved the health types, so each line has its own indicator. */
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@AutoConfiguration(after = BloomGuardAutoConfiguration.class)
@ConditionalOnBean(BloomGuards.class)
public final class GuardActuatorAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {

        @Bean
        MeterBinder bloomGuardMeters(ObjectProvider<GuardRegistry> guards) {
            return meters -> guards.ifAvailable(it -> it.watch(guard -> new GuardMeters(guard, meters).register()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
    static class Endpoint {

        @Bean
        @ConditionalOnAvailableEndpoint
        GuardEndpoint bloomGuardEndpoint(BloomGuards guards, Environment environment) {
            // Boot before 3.4 knows no levels of access, and would let anyone switch a guard off.
            boolean bootLimitsAccess = ClassUtils.isPresent(
                    "org.springframework.boot.actuate.endpoint.Access", GuardEndpoint.class.getClassLoader());
            return new GuardEndpoint(
                    guards,
                    bootLimitsAccess || "unrestricted".equalsIgnoreCase(environment.getProperty(GuardEndpoint.ACCESS)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator")
    static class HealthOnBoot3 {

        @Bean
        @ConditionalOnEnabledHealthIndicator("bloomguard")
        HealthIndicator bloomguardHealthIndicator(BloomGuards guards) {
            return () -> Health.up().withDetails(reasonsOf(guards)).build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static class HealthOnBoot4 {

        @Bean
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator("bloomguard")
        org.springframework.boot.health.contributor.HealthIndicator bloomguardHealthIndicator(BloomGuards guards) {
            return () -> org.springframework.boot.health.contributor.Health.up()
                    .withDetails(reasonsOf(guards))
                    .build();
        }
    }

    /** The details of the health indicator. It is always up: the application works without its guards, only slower. */
    private static Map<String, String> reasonsOf(BloomGuards guards) {
        Map<String, String> reasons = new LinkedHashMap<>();
        try {
            guards.all()
                    .forEach(guard -> reasons.put(guard.name(), guard.status().reason() + logOf(guard)));
        } catch (RuntimeException lateGuardFailed) {
            // The message may come from the application's own source, and quote a key.
            reasons.put(
                    "error",
                    "a guard cannot be built: " + lateGuardFailed.getClass().getName());
        }
        return reasons;
    }

    private static String logOf(BloomGuard guard) {
        Diagnosis diagnosis = ((GuardParts) guard).diagnosis();
        return diagnosis
                .logBehind()
                .map(behind -> " (key log: " + diagnosis.logReads() + " reads, " + behind.toMillis() + " ms behind)")
                .orElse("");
    }

    /** How constants are spelled in tags and in the endpoint's answers. */
    static String spelled(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
