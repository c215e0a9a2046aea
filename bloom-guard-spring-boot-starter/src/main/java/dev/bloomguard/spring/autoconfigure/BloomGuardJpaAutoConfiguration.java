package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.spring.internal.GuardRegistry;
import dev.bloomguard.spring.internal.RegisteredGuard;
import dev.bloomguard.spring.internal.aop.Plans;
import dev.bloomguard.spring.internal.jpa.JpaInference;
import dev.bloomguard.spring.internal.jpa.PersistenceUnits;
import dev.bloomguard.spring.internal.jpa.RepositoryCheck;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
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
        AtomicBoolean probed = new AtomicBoolean();
        return new PersistenceUnits(beans, () -> {
            List<RegisteredGuard> guards = entityGuards(beans);
            // Without its format a guard cannot share a key, and the other instances would have to rebuild. Only one
            // writer asks for it, because each holds a connection while it borrows a second.
            if (!probed.getAndSet(true)) {
                guards.stream()
                        .filter(guard -> guard.guard().status().scans() == 0)
                        .forEach(guard -> guard.access().prepare());
            }
        });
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
    private static List<RegisteredGuard> entityGuards(ConfigurableListableBeanFactory beans) {
        Set<String> names = new TreeSet<>(beans.getBean(JpaInference.class).inferredNames());
        beans.getBean(BloomGuardProperties.class).guards().forEach((name, guard) -> {
            if (StringUtils.hasText(guard.entity())) {
                names.add(name);
            }
        });
        return names.stream().map(beans.getBean(GuardRegistry.class)::named).toList();
    }
}
