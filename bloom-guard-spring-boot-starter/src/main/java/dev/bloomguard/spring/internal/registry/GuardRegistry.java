package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.mapping.Frameworks;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;

/**
 * The guards of one application. Their names are known from the settings and the annotations before any is built. Each is
 * built on first use, so that a bean can write while others are still created.
 */
public final class GuardRegistry implements BloomGuards, AutoCloseable {

    private final GuardFactory factory;
    private final GuardedMethods methods;
    private final Frameworks frameworks;
    private final KeyLearning learning;
    private final Map<String, MappedKeys> inferred = new ConcurrentHashMap<>();
    private final Set<String> rememberingMisses = ConcurrentHashMap.newKeySet();
    private final Map<String, RegisteredGuard> guards = new ConcurrentHashMap<>();
    private final List<Consumer<BloomGuard>> watchers = new ArrayList<>();
    private volatile boolean searched;
    private boolean warmingUp;

    public GuardRegistry(GuardFactory factory, GuardedMethods methods, Frameworks frameworks, KeyLearning learning) {
        this.factory = factory;
        this.methods = methods;
        this.frameworks = frameworks;
        this.learning = learning;
    }

    /**
     * The guard of an annotated method.
     *
     * @param key the expression for its key, which is blank if the key is the only parameter
     * @param obstacle why the guard cannot answer for this method, in words that follow its name; or null
     */
    public record Target(
            RegisteredGuard guard, String key, @Nullable String obstacle) {}

    @Override
    public void add(String name, @Nullable Object key) {
        learning.add(named(name), key);
    }

    @Override
    public BloomGuard get(String name) {
        return named(name).guard();
    }

    @Override
    public List<BloomGuard> all() {
        return registered().stream().map(RegisteredGuard::guard).toList();
    }

    @Override
    public String logScript() {
        return factory.logScript(all().stream().map(BloomGuard::name).toList(), false);
    }

    @Override
    public String logRemovalScript() {
        return factory.logScript(all().stream().map(BloomGuard::name).toList(), true);
    }

    /** The script that installs the key log for one guard, or that removes it from that guard's database. */
    public String logScript(String name, boolean removes) {
        return factory.logScript(List.of(get(name).name()), removes);
    }

    public RegisteredGuard named(String name) {
        RegisteredGuard guard = guards.get(name);
        return guard != null ? guard : create(name);
    }

    /** Finds the guard that the annotation names, or infers it. */
    public Target targetOf(AnnotatedMethod<BloomGuarded> method) {
        String key = method.annotation().key();
        InferredGuard guard = infer(method);
        if (guard != null && key.isBlank() && guard.keyParameter() != InferredGuard.AS_ANNOTATED) {
            key = "#p" + guard.keyParameter();
        }
        String name = note(method, guard);
        RegisteredGuard registered = named(name);
        MappedKeys keys = inferred.get(name);
        return new Target(registered, key, keys == null ? null : keys.whyUnfitFor(method));
    }

    /** Infers the method's guard and makes it known by name. Returns null if the annotation only names a guard. */
    private @Nullable InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        if (!InferredGuard.isAskedForBy(method.annotation())) {
            return null;
        }
        InferredGuard guard = frameworks.infer(method);
        MappedKeys earlier = inferred.putIfAbsent(guard.name(), guard.keys());
        if (earlier != null && !earlier.equals(guard.keys())) {
            throw new IllegalArgumentException("The name '" + guard.name() + "' is taken by the guard of another"
                    + " attribute. Give this one a name, as in @BloomGuarded(value = \"by-sku\", entity = Product.class,"
                    + " attribute = \"sku\").");
        }
        return guard;
    }

    /** Returns the name of the method's guard. */
    private String note(AnnotatedMethod<BloomGuarded> method, @Nullable InferredGuard guard) {
        String name = guard != null ? guard.name() : method.annotation().value().strip();
        if (!method.annotation().rememberMisses().isBlank()) {
            rememberingMisses.add(name);
        }
        return name;
    }

    /** The guards of which some method remembers its misses. The set grows as methods are found. */
    public Set<String> rememberingMisses() {
        return rememberingMisses;
    }

    /** Every guard's name, in order. */
    private Set<String> names() {
        if (!searched) {
            for (AnnotatedMethod<BloomGuarded> method : methods.all()) {
                var unused = method.read(() -> note(method, infer(method)));
            }
            searched = true;
        }
        Set<String> names = new TreeSet<>(factory.names());
        names.addAll(inferred.keySet());
        return names;
    }

    /**
     * Builds the guards that learn from writes to a table, so that a write early in the start-up is not lost. Others are left
     * alone, because their sources may need the very bean that is writing.
     *
     * @return false if some guard's data source waits for that bean, which must then be writing elsewhere
     */
    public synchronized boolean buildThoseThatLearn() {
        boolean complete = true;
        for (String name : names()) {
            boolean hasEntity = inferred.containsKey(name) || factory.hasEntity(name);
            try {
                if (factory.learnsWrites(name) && (hasEntity || factory.hasQuery(name))) {
                    var unused = named(name);
                }
            } catch (BeansException failure) {
                if (hasEntity || !failure.contains(BeanCurrentlyInCreationException.class)) {
                    throw failure;
                }
                complete = false;
            }
        }
        return complete;
    }

    /** Shows the watcher each guard that has been built, and each later one as it is built. */
    public synchronized void watch(Consumer<BloomGuard> watcher) {
        watchers.add(watcher);
        guards.values().forEach(registered -> watcher.accept(registered.guard()));
    }

    List<RegisteredGuard> registered() {
        return names().stream().map(this::named).toList();
    }

    /** Tells the other instances which guards this one has, so that they doubt those which it lacks. */
    void announce() {
        factory.afterAllBuilt();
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
            Set<String> names = names();
            if (!names.contains(name)) {
                throw new IllegalArgumentException("There is no guard '" + name + "'. "
                        + (names.isEmpty() ? "Define it" : "Use one of " + names + ", or define it")
                        + " with bloom-guard.guards." + name + ".query.");
            }
            guard = factory.create(name, inferred.get(name)).passingWhile(learning::hasLostAKey);
            guards.put(name, guard);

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
        factory.afterAllClosed();
    }
}
