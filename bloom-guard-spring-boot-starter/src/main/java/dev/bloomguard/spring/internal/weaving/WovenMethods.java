package dev.bloomguard.spring.internal.weaving;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.ApplicationClasses;
import dev.bloomguard.spring.internal.intercept.Plans;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.aspectj.weaver.loadtime.Aj;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** Divides the annotated methods between the weaver and the proxies, and refuses those that neither has reached. */
public final class WovenMethods {

    private static final String GUARDED_ASPECT = WovenMethods.class.getPackageName() + ".BloomGuardedAspect";
    private static final String ADD_ASPECT = WovenMethods.class.getPackageName() + ".BloomAddAspect";

    private static final String WAY_OUT = " Start the JVM with -javaagent:aspectjweaver.jar and let META-INF/aop.xml"
            + " include your classes, or compile with ajc and bloom-guard-spring-boot-starter as an aspect library."
            + " Otherwise set bloom-guard.advice-mode=proxy.";

    private final Plans plans;
    private final Map<Class<?>, Boolean> checked = new ConcurrentHashMap<>();

    public WovenMethods(Plans plans) {
        this.plans = plans;
    }

    /**
     * A weaver sees only an annotation that is written on the very method that runs. A suspend function is left to a proxy,
     * because it calls itself, without its arguments, each time that it resumes.
     */
    static boolean isForWeaver(AnnotatedMethod<?> found) {
        Method method = found.override();
        return !found.isOnInterfaceOnly()
                && !found.isSuspending()
                && !Modifier.isAbstract(method.getModifiers())
                && method.getAnnotationsByType(found.annotation().annotationType()).length > 0;
    }

    static boolean isBeyondProxies(AnnotatedMethod<?> found) {
        return found.modifiersAgainstProxies() != 0;
    }

    /** Checks the beans, lazy ones too, and the classes in the application's packages, whose objects may not be beans. */
    public void checkAll(ConfigurableListableBeanFactory beans) {
        plans.methodsOfBeans().forEach(found -> check(found.beanType()));
        ApplicationClasses.annotated(beans)
                .flatMap(this::in)
                .filter(WovenMethods::isForWeaver)
                .forEach(WovenMethods::requireWoven);
    }

    /** Checks a bean's type, and tells whether it has any annotation. */
    boolean check(Class<?> beanType) {
        return checked.computeIfAbsent(beanType, type -> {
            List<AnnotatedMethod<?>> all = in(type).toList();
            all.forEach(WovenMethods::requireReached);
            return !all.isEmpty();
        });
    }

    private Stream<AnnotatedMethod<?>> in(Class<?> type) {
        return Stream.concat(plans.guarding().methods().in(type).stream(), plans.adding().methods().in(type).stream());
    }

    private static void requireReached(AnnotatedMethod<?> found) {
        boolean isLookup = found.annotation() instanceof BloomGuarded;
        if (isLookup && Modifier.isStatic(found.method().getModifiers())) {
            throw new IllegalStateException(found.place()
                    + ": The method is static, so it belongs to no application context. Make it an instance method.");
        }
        if (isForWeaver(found)) {
            requireWoven(found);
        } else if (isBeyondProxies(found) && found.isSuspending()) {
            throw new IllegalStateException(
                    found.place() + ": Only a proxy can intercept a suspend function. Make it open, and not private.");
        } else if (isBeyondProxies(found)) {
            throw new IllegalStateException(found.place() + ": A proxy cannot intercept a private, static or final"
                    + " method, and the weaver sees only an annotation on a class's own method. Write it there.");
        } else if (!isLookup
                && !found.isOnInterfaceOnly()
                && !Modifier.isAbstract(found.override().getModifiers())) {
            LogFactory.getLog(WovenMethods.class)
                    .warn(found.place()
                            + ": The weaver does not see an inherited or composed annotation, or a suspend function, so a call"
                            + " from inside " + found.beanType().getSimpleName() + " adds no key. Write @BloomAdd on"
                            + " that class's own method.");
        }
    }

    private static void requireWoven(AnnotatedMethod<?> found) {
        Method method = found.override();
        if (!isWoven(method, found.annotation() instanceof BloomGuarded ? GUARDED_ASPECT : ADD_ASPECT)) {
            throw new IllegalStateException(found.place() + ": bloom-guard.advice-mode is aspectj, but "
                    + method.getDeclaringClass().getName() + " is not woven with bloom-guard's aspects." + WAY_OUT);
        }
    }

    /**
     * Tells without calling the method. Around advice moves a method's body to {@code name_aroundBodyN}, whichever aspect it is
     * from. So the aspect must also be named in the class file, if that was woven, or else be known to the load-time weaver.
     */
    private static boolean isWoven(Method method, String aspect) {
        Class<?> type = method.getDeclaringClass();
        List<String> bodies = Stream.of(type.getDeclaredMethods())
                .map(Method::getName)
                .filter(name -> name.startsWith(method.getName() + "_aroundBody"))
                .toList();
        try {
            String classFile = new ClassPathResource(ClassUtils.getClassFileName(type), type)
                    .getContentAsString(StandardCharsets.ISO_8859_1);
            return !bodies.isEmpty()
                    && (classFile.contains(aspect.replace('.', '/'))
                            || (!bodies.stream().allMatch(classFile::contains)
                                    && new Aj()
                                            .getNamespace(type.getClassLoader())
                                            .contains(aspect)));
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
