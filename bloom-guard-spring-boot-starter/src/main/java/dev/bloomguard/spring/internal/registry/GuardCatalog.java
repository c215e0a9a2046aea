package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.access.Frameworks;
import dev.bloomguard.spring.internal.access.InferredGuard;
import dev.bloomguard.spring.internal.access.MappedKeys;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Knows which guards an application has, from its settings and its annotations, before any of them is built. */
public final class GuardCatalog {

    private final GuardFactory factory;
    private final GuardedMethods methods;
    private final Frameworks frameworks;
    private final Map<String, MappedKeys> inferred = new ConcurrentHashMap<>();
    private volatile boolean searched;

    public GuardCatalog(GuardFactory factory, GuardedMethods methods, Frameworks frameworks) {
        this.factory = factory;
        this.methods = methods;
        this.frameworks = frameworks;
    }

    /** Infers the method's guard and makes it known by name. Returns null if the annotation only names a guard. */
    @Nullable
    InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        BloomGuarded annotation = method.annotation();
        if (!InferredGuard.namesEntity(annotation)) {
            if (!annotation.attribute().isBlank()) {
                throw new IllegalArgumentException(
                        "It has an attribute but no entity. Add one, as in entity = Product.class, or remove attribute.");
            }
            if (!InferredGuard.isBare(annotation)) {
                return null;
            }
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

    /** Every guard's name, in order. */
    Set<String> names() {
        if (!searched) {
            for (AnnotatedMethod<BloomGuarded> method : methods.all()) {
                var unused = method.read(() -> Optional.ofNullable(infer(method)));
            }
            searched = true;
        }
        Set<String> names = new TreeSet<>(factory.names());
        names.addAll(inferred.keySet());
        return names;
    }

    /** The guards whose tables a framework may watch. */
    List<String> namesWithTables() {
        return names().stream()
                .filter(factory::learnsWrites)
                .filter(name -> hasEntity(name) || factory.hasQuery(name))
                .toList();
    }

    boolean hasEntity(String name) {
        return inferred.containsKey(name) || factory.hasEntity(name);
    }

    GuardFactory factory() {
        return factory;
    }

    RegisteredGuard create(String name) {
        Set<String> names = names();
        if (!names.contains(name)) {
            throw new IllegalArgumentException("There is no guard '" + name + "'. "
                    + (names.isEmpty() ? "Define it" : "Use one of " + names + ", or define it")
                    + " with bloom-guard.guards." + name + ".query.");
        }
        return factory.create(name, inferred.get(name));
    }
}
