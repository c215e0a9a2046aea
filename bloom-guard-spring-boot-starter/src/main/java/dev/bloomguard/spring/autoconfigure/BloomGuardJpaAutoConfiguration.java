package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.spring.internal.GuardRegistry;
import dev.bloomguard.spring.internal.aop.Plans;
import dev.bloomguard.spring.internal.jpa.JpaInference;
import dev.bloomguard.spring.internal.jpa.PersistenceUnits;
import dev.bloomguard.spring.internal.jpa.RepositoryCheck;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import java.util.Set;
import java.util.TreeSet;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.util.StringUtils;

/** Infers guards from JPA entities, and has Hibernate teach them. */
@AutoConfiguration(after = BloomGuardAutoConfiguration.class)
@ConditionalOnClass(name = {"org.hibernate.SessionFactory", "org.springframework.orm.jpa.EntityManagerHolder"})
@ConditionalOnBean(GuardRegistry.class)
public final class BloomGuardJpaAutoConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static PersistenceUnits bloomGuardPersistenceUnits(ConfigurableListableBeanFactory beans) {
        return new PersistenceUnits(beans, () -> buildEntityGuards(beans));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnClass(name = "org.springframework.data.jpa.repository.JpaRepository")
    static RepositoryCheck bloomGuardRepositoryCheck(ConfigurableListableBeanFactory beans) {
        return new RepositoryCheck(beans);
    }

    @Bean
    static JpaInference bloomGuardJpaInference(
            PersistenceUnits units, Plans plans, ConfigurableListableBeanFactory beans) {
        return new JpaInference(units, () -> plans.guardedMethods().in(beans));
    }

    /** Leaves the other guards alone: their sources may need the very bean whose start-up is writing. */
    private static void buildEntityGuards(ConfigurableListableBeanFactory beans) {
        Set<String> names = new TreeSet<>(beans.getBean(JpaInference.class).inferredNames());
        beans.getBean(BloomGuardProperties.class).guards().forEach((name, guard) -> {
            if (StringUtils.hasText(guard.entity())) {
                names.add(name);
            }
        });
        names.forEach(beans.getBean(GuardRegistry.class)::named);
    }
}
