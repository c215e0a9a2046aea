package dev.bloomguard.spring.internal.annotated;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Searches the class files in the application's own packages, which are those under {@code @SpringBootApplication}. */
public final class ApplicationClasses {

    /** Boot's component scan has read the same files through this bean, which still holds them during the start-up. */
    private static final String CACHED_READERS =
            "org.springframework.boot.autoconfigure.internalCachingMetadataReaderFactory";

    private ApplicationClasses() {}

    public static List<String> packages(ConfigurableListableBeanFactory beans) {
        return AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
    }

    /** The classes and interfaces that declare a method with one of our annotations, whether or not they are beans. */
    public static Stream<Class<?>> annotated(ConfigurableListableBeanFactory beans) {
        var scanner = new ClassPathScanningCandidateComponentProvider(false) {
            @Override
            protected boolean isCandidateComponent(MetadataReader type) {
                return Stream.of(BloomGuarded.class, BloomAdd.class, BloomAdd.List.class)
                        .anyMatch(annotation -> type.getAnnotationMetadata().hasAnnotatedMethods(annotation.getName()));
            }

            @Override
            protected boolean isCandidateComponent(AnnotatedBeanDefinition abstractOrInnerToo) {
                return true;
            }
        };
        scanner.setResourceLoader(new DefaultResourceLoader(beans.getBeanClassLoader()));
        if (beans.containsBean(CACHED_READERS)
                && beans.getBean(CACHED_READERS) instanceof MetadataReaderFactory cached) {
            scanner.setMetadataReaderFactory(cached);
        }
        return packages(beans).stream()
                .flatMap(name -> scanner.findCandidateComponents(name).stream())
                .map(found -> Objects.requireNonNull(found.getBeanClassName()))
                .distinct()
                .map(name -> ClassUtils.resolveClassName(name, beans.getBeanClassLoader()));
    }

    /** The {@code ThreadLocal} fields that are declared in a package or below it. No class is initialised. */
    public static List<Field> threadLocalsIn(String packageName, @Nullable ClassLoader loader) throws IOException {
        String pattern = "classpath*:" + ClassUtils.convertClassNameToResourcePath(packageName)
                + (packageName.isEmpty() ? "*.class" : "/**/*.class");
        List<Field> fields = new ArrayList<>();
        for (Resource file : new PathMatchingResourcePatternResolver(loader).getResources(pattern)) {
            try (InputStream bytes = file.getInputStream()) {
                ClassReader reader = new ClassReader(bytes);
                for (String name : threadLocalsIn(reader)) {
                    Class<?> owner =
                            ClassUtils.resolveClassName(reader.getClassName().replace('/', '.'), loader);
                    fields.add(Objects.requireNonNull(ReflectionUtils.findField(owner, name)));
                }
            }
        }
        return fields;
    }

    private static List<String> threadLocalsIn(ClassReader reader) {
        List<String> names = new ArrayList<>();
        reader.accept(
                new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                    @Override
                    public @Nullable FieldVisitor visitField(
                            int access, String name, String type, @Nullable String signature, @Nullable Object value) {
                        if (type.endsWith("ThreadLocal;")) {
                            names.add(name);
                        }
                        return null;
                    }
                },
                ClassReader.SKIP_CODE);
        return names;
    }
}
