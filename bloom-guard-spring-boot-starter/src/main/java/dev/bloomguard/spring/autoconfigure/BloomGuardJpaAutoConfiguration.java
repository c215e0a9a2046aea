package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.mapping.GuardSharing;
import dev.bloomguard.spring.internal.mapping.jpa.HibernateFactories;
import dev.bloomguard.spring.internal.mapping.jpa.JpaAccess;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.source.TableRenames;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;

/** Infers guards from JPA entities, and has Hibernate teach them. */
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@AutoConfiguration(after = BloomGuardAutoConfiguration.class)
@ConditionalOnClass(name = {"org.hibernate.SessionFactory", "org.springframework.orm.jpa.EntityManagerHolder"})
@ConditionalOnBean(GuardRegistry.class)
public final class BloomGuardJpaAutoConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static HibernateFactories bloomGuardHibernateFactories(
            ConfigurableListableBeanFactory beans,
            ObjectProvider<GuardSharing> sharing,
            TableRenames renames,
            HibernateFactories.Watcher watcher) {
        return new HibernateFactories(beans, () -> sharing.getObject().anyLearnsWrites(), renames, watcher);
    }

    @Bean
    static JpaAccess bloomGuardJpaAccess(ConfigurableListableBeanFactory beans, GuardedMethods methods) {
        return new JpaAccess(beans, methods);
    }
}
