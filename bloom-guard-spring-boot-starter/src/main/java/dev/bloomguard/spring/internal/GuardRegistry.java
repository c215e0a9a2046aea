package dev.bloomguard.spring.internal;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.EntityInference.Lookup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** The guards of one application. Each is built on first use, so that a bean can write while others are still created. */
public final class GuardRegistry implements BloomGuards, AutoCloseable {

    private final ConfigurableListableBeanFactory beans;
    private final GuardFactory factory;
    private final AnnotatedMethods<BloomGuarded> guardedMethods;
    private final Map<String, RegisteredGuard> guards = new ConcurrentHashMap<>();
    private final Map<String, EntitySource> inferred = new HashMap<>();
    private final List<Consumer<BloomGuard>> watchers = new ArrayList<>();
    private boolean searched;
    private boolean warmingUp;

    public GuardRegistry(
            ConfigurableListableBeanFactory beans,
            GuardFactory factory,
            AnnotatedMethods<BloomGuarded> guardedMethods) {
        this.beans = beans;
        this.factory = factory;
        this.guardedMethods = guardedMethods;
    }

    @Override
    public void add(String name, @Nullable Object key) {
        RegisteredGuard guard = named(name);
        try (WriteScope scope = WriteScope.join(List.of(guard))) {
            scope.writes().add(guard.access(), key);
            scope.beforeWrite();
        }
    }

    @Override
    public BloomGuard get(String name) {
        return named(name).guard();
    }

    @Override
    public List<BloomGuard> all() {
        return registered().stream().map(RegisteredGuard::guard).toList();
    }

    public RegisteredGuard named(String name) {
        RegisteredGuard guard = guards.get(name);
        return guard != null ? guard : create(name);
    }

    /** Shows the watcher each guard that has been built, and each later one as it is built. */
    public synchronized void watch(Consumer<BloomGuard> watcher) {
        watchers.add(watcher);
        guards.values().forEach(registered -> watcher.accept(registered.guard()));
    }

    /** Reads a bare annotation, and makes its guard known by name. */
    public Lookup infer(AnnotatedMethod<BloomGuarded> bare) {
        EntityInference inference = beans.getBeanProvider(EntityInference.class).getIfAvailable();
        if (inference == null) {
            throw new IllegalArgumentException("It names no guard, and one can be inferred only on a Spring Data JPA"
                    + " repository. Name one, as in @BloomGuarded(\"users\"), and give it a source, as in"
                    + " bloom-guard.guards.users.query=select id from users.");
        }
        Lookup lookup = inference.infer(bare.beanType(), bare.method());
        synchronized (this) {
            inferred.putIfAbsent(lookup.guardName(), lookup.source());
        }
        return lookup;
    }

    List<RegisteredGuard> registered() {
        return names().stream().map(this::named).toList();
    }

    /** Returns the guards to warm up. One that a bean of an unforeseen type brings later warms up by itself. */
    synchronized List<RegisteredGuard> beginWarmUp() {
        List<RegisteredGuard> cold = warmingUp ? List.of() : registered();
        warmingUp = true;
        return cold;
    }

    private synchronized Set<String> names() {
        if (!searched) {
            for (AnnotatedMethod<BloomGuarded> method : guardedMethods.in(beans)) {
                if (method.annotation().value().isBlank()) {
                    var unused = method.read(() -> infer(method));
                }
            }
            searched = true;
        }
        Set<String> names = new TreeSet<>(factory.names());
        names.addAll(inferred.keySet());
        return names;
    }

    private synchronized RegisteredGuard create(String name) {
        Set<String> names = names();
        if (!names.contains(name)) {
            throw new IllegalArgumentException("There is no guard '" + name + "'. "
                    + (names.isEmpty() ? "Define it" : "Use one of " + names + ", or define it")
                    + " with bloom-guard.guards." + name + ".query.");
        }
        RegisteredGuard guard = guards.get(name);
        if (guard == null) {
            guard = factory.create(name, inferred.get(name));
            guards.put(name, guard);
            if (guard.entity() != null) {
                guard.entity().learnInto(guard.access());
            }
            if (warmingUp) {
                var unused = guard.guard().rebuild();
            }
            for (Consumer<BloomGuard> watcher : watchers) {
                watcher.accept(guard.guard());
            }
        }
        return guard;
    }

    @Override
    public void close() {
        guards.values().forEach(registered -> registered.guard().close());
    }
}
