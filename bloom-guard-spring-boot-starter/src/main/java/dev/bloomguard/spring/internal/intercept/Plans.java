package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethods;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.expression.KeyExpression;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.returns.Reactive;
import dev.bloomguard.spring.internal.returns.ReactorTypes;
import dev.bloomguard.spring.internal.returns.ReturnType;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.convert.DurationStyle;

/** Reads the annotations into plans, and refuses those that cannot work. */
public final class Plans {

    private final ConfigurableListableBeanFactory beans;
    private final Supplier<GuardRegistry> registry;
    private final PlanInterceptor<BloomGuarded> guarding;
    private final PlanInterceptor<BloomAdd> adding;

    /** @param registry asked for only when a method is planned, since advisors exist before ordinary beans may */
    public Plans(ConfigurableListableBeanFactory beans, GuardedMethods methods, Supplier<GuardRegistry> registry) {
        this.beans = beans;
        this.registry = registry;
        guarding = new PlanInterceptor<>(methods.search(), this::planLookup);
        adding = new PlanInterceptor<>(new AnnotatedMethods<>(BloomAdd.class), this::planWrite);
    }

    /** Belongs outside the cache and the transaction. */
    public PlanInterceptor<BloomGuarded> guarding() {
        return guarding;
    }

    /** Belongs inside the transaction. */
    public PlanInterceptor<BloomAdd> adding() {
        return adding;
    }

    public AnnotatedMethods<BloomGuarded> guardedMethods() {
        return guarding.methods();
    }

    /** Plans the methods of every bean, lazy ones too, so that mistakes surface at start-up. */
    public void planAll() {
        for (PlanInterceptor<?> interceptor : List.of(guarding, adding)) {
            for (AnnotatedMethod<?> found : interceptor.methods().in(beans)) {
                interceptor.plan(found.method(), found.beanType());
            }
        }
    }

    private MethodInterceptor planLookup(List<AnnotatedMethod<BloomGuarded>> annotations) {
        AnnotatedMethod<BloomGuarded> method = annotations.get(0);
        return method.read(() -> planLookup(method, method.annotation()));
    }

    private MethodInterceptor planLookup(AnnotatedMethod<BloomGuarded> method, BloomGuarded annotation) {
        refuseSuspending(method);
        GuardRegistry.Target target = registry.get().targetOf(method);
        RegisteredGuard guard = target.guard();
        KeyExpression key = KeyExpression.of(target.key(), method, null, beans);
        Duration memory = rememberFor(annotation);
        if (memory != null && !key.isComposite() && ManyKeys.isType(key.type())) {
            throw new IllegalArgumentException(
                    "Misses are remembered for single keys, and this key is a collection. Remove rememberMisses.");
        }
        ReturnType returns = ReturnType.of(method, guard.frameworks().rejectionsOf(method));
        MethodInterceptor lookup = new GuardedCall(
                guard,
                key,
                returns,
                memory == null ? null : new RememberedMisses(guard.access(), memory, method.place()),
                new BatchLookup(guard.access(), returns, key.parameter(), method));
        return Reactive.isType(method.returnType().toClass()) ? ReactorTypes.onSubscription(lookup, method) : lookup;
    }

    private @Nullable Duration rememberFor(BloomGuarded annotation) {
        String text = Objects.requireNonNullElse(beans.resolveEmbeddedValue(annotation.rememberMisses()), "")
                .strip();
        if (text.isEmpty()) {
            return null;
        }
        String advice = "rememberMisses = \"" + text + "\" is not a length of time. Write it like \"30s\" or \"5m\".";
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(text, ChronoUnit.SECONDS);
        } catch (IllegalArgumentException unparsable) {
            throw new IllegalArgumentException(advice);
        }
        if (duration.isNegative()) {
            throw new IllegalArgumentException(advice);
        }
        return duration.isZero() ? null : duration;
    }

    private MethodInterceptor planWrite(List<AnnotatedMethod<BloomAdd>> annotations) {
        Additions additions = new Additions(annotations.stream()
                .map(method -> method.read(() -> planAddition(method)))
                .toList());
        return AddingCall.of(additions, annotations.get(0).returnType().toClass());
    }

    private Additions.Addition planAddition(AnnotatedMethod<BloomAdd> method) {
        refuseSuspending(method);
        return new Additions.Addition(
                registry.get().named(method.annotation().value().strip()),
                KeyExpression.of(method.annotation().key(), method, AddingCall.valueType(method.returnType()), beans));
    }

    private static void refuseSuspending(AnnotatedMethod<?> method) {
        if (Arrays.stream(method.method().getParameterTypes())
                .anyMatch(type -> type.getName().equals("kotlin.coroutines.Continuation"))) {
            throw new IllegalArgumentException("Kotlin suspend functions are not supported. Annotate a plain function"
                    + " or one that returns a Mono, or use the BloomGuards bean inside this one.");
        }
    }
}
