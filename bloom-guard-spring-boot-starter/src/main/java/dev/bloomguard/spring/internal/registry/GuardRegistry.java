package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.access.InferredGuard;
import dev.bloomguard.spring.internal.access.LearningGuards;
import dev.bloomguard.spring.internal.access.WatchedKeys;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;

/** The guards of one application. Each is built on first use, so that a bean can write while others are still created. */
public final class GuardRegistry implements BloomGuards, LearningGuards, AutoCloseable {

    private final GuardCatalog catalog;
    private final Map<String, RegisteredGuard> guards = new ConcurrentHashMap<>();
    private final Map<Class<?>, List<?>> learning = new ConcurrentHashMap<>();
    private final List<Consumer<BloomGuard>> watchers = new ArrayList<>();
    private boolean warmingUp;

    public GuardRegistry(GuardCatalog catalog) {
        this.catalog = catalog;
    }

    /**
     * The guard of an annotated method.
     *
     * @param key the expression for its key, which is blank if the key is the only parameter
     */
    public record Target(RegisteredGuard guard, String key) {}

    @Override
    public void add(String name, @Nullable Object key) {
        RegisteredGuard guard = named(name);
        try (WriteScope scope = WriteScope.join(Collections.singletonList(guard.database()))) {
            scope.writes().add(guard.parts().writes(), key);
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

    /** Finds the guard that the annotation names, or infers it. */
    public Target targetOf(AnnotatedMethod<BloomGuarded> method) {
        String key = method.annotation().key();
        InferredGuard inferred = catalog.infer(method);
        if (inferred == null) {
            return new Target(named(method.annotation().value().strip()), key);
        }
        boolean keyIsInferred = key.isBlank() && inferred.keyParameter() != InferredGuard.AS_ANNOTATED;
        return new Target(named(inferred.name()), keyIsInferred ? "#p" + inferred.keyParameter() : key);
    }

    @Override
    @SuppressWarnings("unchecked") // Each list is stored under the type of its keys.
    public <K extends WatchedKeys> List<Learning<K>> watchedBy(Class<K> type) {
        List<?> known = learning.get(type);
        return known != null ? (List<Learning<K>>) known : findWatchedBy(type);
    }

    /** Guards without a table are left alone, because their sources may need the very bean that is writing. */
    private synchronized <K extends WatchedKeys> List<Learning<K>> findWatchedBy(Class<K> type) {
        boolean complete = true;
        for (String name : catalog.namesWithTables()) {
            complete &= tryToBuild(name);
        }
        List<Learning<K>> found = guards.values().stream()
                .flatMap(guard -> guard.watched().stream()
                        .filter(type::isInstance)
                        .map(keys ->
                                new Learning<>(type.cast(keys), guard.parts().writes())))
                .toList();
        if (complete) {
            learning.put(type, found);
        }
        return found;
    }

    /** False if the guard's data source waits for the bean that is writing, which must then be writing elsewhere. */
    private boolean tryToBuild(String name) {
        try {
            var unused = named(name);
            return true;
        } catch (BeansException failure) {
            if (failure.contains(BeanCurrentlyInCreationException.class) && !catalog.hasEntity(name)) {
                return false;
            }
            throw failure;
        }
    }

    /** Shows the watcher each guard that has been built, and each later one as it is built. */
    public synchronized void watch(Consumer<BloomGuard> watcher) {
        watchers.add(watcher);
        guards.values().forEach(registered -> watcher.accept(registered.guard()));
    }

    List<RegisteredGuard> registered() {
        return catalog.names().stream().map(this::named).toList();
    }

    /** Tells the other instances which guards this one has, so that they doubt those which it lacks. */
    void announce() {
        catalog.factory().afterAllBuilt();
    }

    /** Returns the guards to warm up. One that a bean of an unforeseen type brings later warms up by itself. */
    synchronized List<RegisteredGuard> beginWarmUp() {
        List<RegisteredGuard> cold = warmingUp ? List.of() : registered();
        warmingUp = true;
        return cold;
    }

    private synchronized RegisteredGuard create(String name) {
        RegisteredGuard guard = guards.get(name);
        if (guard == null) {
            guard = catalog.create(name);
            guards.put(name, guard);
            learning.clear();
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
        catalog.factory().afterAllClosed();
    }
}
