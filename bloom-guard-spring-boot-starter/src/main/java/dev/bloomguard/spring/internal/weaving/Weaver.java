package dev.bloomguard.spring.internal.weaving;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.aspectj.weaver.loadtime.Agent;
import org.aspectj.weaver.loadtime.Aj;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Tells what AspectJ has woven, without calling any of it. Around advice moves a method's body to {@code
 * name_aroundBodyN}, whichever aspect it is from. So the aspect must also be named in the class file, if that was woven,
 * or else be known to the load-time weaver.
 */
final class Weaver {

    private static final String AGENT = "org.aspectj.weaver.loadtime.Agent";

    private Weaver() {}

    /** The aspect is given by name, since AspectJ may not be on the classpath. */
    static boolean hasWoven(Method method, String aspect) {
        Class<?> type = method.getDeclaringClass();
        List<String> bodies = Arrays.stream(type.getDeclaredMethods())
                .map(Method::getName)
                .filter(name -> name.startsWith(method.getName() + "_aroundBody"))
                .toList();
        if (bodies.isEmpty()) {
            return false;
        }
        String classFile = classFile(type);
        boolean atCompileTime = classFile.contains(aspect.replace('.', '/'));
        return atCompileTime
                || (!bodies.stream().allMatch(classFile::contains) && LoadTime.knows(aspect, type.getClassLoader()));
    }

    static boolean isAgentWeaving(String aspect, @Nullable ClassLoader loader) {
        return ClassUtils.isPresent(AGENT, Weaver.class.getClassLoader())
                && LoadTime.isAgent()
                && LoadTime.knows(aspect, loader);
    }

    private static String classFile(Class<?> type) {
        try {
            return new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsString(ISO_8859_1);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    /** Loaded only if aspectjweaver is there. */
    private static final class LoadTime {

        static boolean isAgent() {
            try {
                return Agent.getInstrumentation() != null;
            } catch (UnsupportedOperationException notStartedAsAgent) {
                return false;
            }
        }

        static boolean knows(String aspect, @Nullable ClassLoader loader) {
            return new Aj().getNamespace(loader).contains(aspect);
        }
    }
}
