package dev.bloomguard.spring.internal.watch;

import dev.bloomguard.spring.internal.intercept.Plans;
import dev.bloomguard.spring.internal.mapping.GuardSharing;
import dev.bloomguard.spring.internal.mapping.mybatis.MybatisFactories;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.watch.adding.AddingCall;
import dev.bloomguard.spring.internal.watch.commit.TransactionStarts;
import dev.bloomguard.spring.internal.watch.hooks.HibernateWatcher;
import dev.bloomguard.spring.internal.watch.hooks.WatchedSession;
import dev.bloomguard.spring.internal.watch.jdbc.GuardWatcher;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.util.function.SingletonSupplier;

/** The only way into this package. Each of its beans implements an interface that another package declares. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
public final class WatchConfiguration {

    /** Post-processors need these beans before any ordinary one exists, so the registry is asked for only later. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardWatcher bloomGuardWatcher(ObjectProvider<GuardRegistry> registry) {
        return new GuardWatcher(SingletonSupplier.of(registry::getObject));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Plans.Writes bloomGuardWritePlans(
            ObjectProvider<GuardRegistry> registry, ConfigurableListableBeanFactory beans) {
        return annotations -> AddingCall.plan(annotations, registry.getObject(), beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static class TransactionListeners {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionStarts bloomGuardTransactionStarts(ObjectProvider<GuardSharing> sharing) {
            return new TransactionStarts(() -> sharing.getObject().anyLearnsWrites());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.hibernate.SessionFactory", "org.springframework.orm.jpa.EntityManagerHolder"})
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static class Hibernate {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static HibernateWatcher bloomGuardHibernateWatcher(GuardWatcher guards) {
            return new HibernateWatcher(guards);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static class Mybatis {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static MybatisFactories.Watcher bloomGuardMybatisWatcher(GuardWatcher guards) {
            return WatchedSession.reportingTo(guards);
        }
    }
}
