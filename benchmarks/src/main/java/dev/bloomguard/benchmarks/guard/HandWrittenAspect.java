package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** The guard that a careful team writes itself: an aspect, a cached SpEL expression and a filter. */
@Aspect
public class HandWrittenAspect {

    private final Map<String, Expression> expressions = new ConcurrentHashMap<>();
    private final SpelExpressionParser parser = new SpelExpressionParser();
    private final ParameterNameDiscoverer names = new DefaultParameterNameDiscoverer();
    private final Predicate<Long> filter;

    HandWrittenAspect(Predicate<Long> filter) {
        this.filter = filter;
    }

    @Around("@annotation(guarded)")
    public @Nullable Object guard(ProceedingJoinPoint call, BloomGuarded guarded) throws Throwable {
        var context = new MethodBasedEvaluationContext(
                call.getTarget(), ((MethodSignature) call.getSignature()).getMethod(), call.getArgs(), names);
        Long key = expressions
                .computeIfAbsent(guarded.key(), parser::parseExpression)
                .getValue(context, Long.class);
        return filter.test(Objects.requireNonNull(key)) ? call.proceed() : Optional.empty();
    }
}
