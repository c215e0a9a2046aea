package dev.bloomguard.spring.internal.annotated;

import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** The {@code @BloomGuarded} methods of one application. Plans, inference and the registry all start from them. */
public record GuardedMethods(AnnotatedMethods<BloomGuarded> search, ConfigurableListableBeanFactory beans) {

    public GuardedMethods(ConfigurableListableBeanFactory beans) {
        this(new AnnotatedMethods<>(BloomGuarded.class), beans);
    }

    /** Those of all beans, without creating the lazy ones. */
    public List<AnnotatedMethod<BloomGuarded>> all() {
        return search.in(beans);
    }
}
