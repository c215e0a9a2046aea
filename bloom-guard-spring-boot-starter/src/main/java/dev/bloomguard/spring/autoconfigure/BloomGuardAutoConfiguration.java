package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.caller.LocalCommits;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.Frameworks;
import dev.bloomguard.spring.internal.mapping.data.RepositoryCheck;
import dev.bloomguard.spring.internal.mapping.data.SpringDataAccess;
import dev.bloomguard.spring.internal.mapping.table.TableAccess;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.registry.DisabledGuards;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.registry.KeyLearning;
import dev.bloomguard.spring.internal.registry.WarmUp;
import dev.bloomguard.spring.internal.source.TableRenames;
import dev.bloomguard.spring.internal.watch.WatchConfiguration;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Sets up the guards and their advice. It comes after the transaction auto-configuration of either Boot line because,
 * of two advisors with the same order, the later one runs inside.
 *
 * <p>This class, and each one that follows it, asks to be sorted last. Otherwise Boot would move its transaction
 * auto-configuration to the front, ahead of R2DBC's connection factory, and set up no transaction manager.
 */
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration",
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration"
        })
public final class BloomGuardAutoConfiguration {

    /** Inside method security, and outside the cache and the transaction. */
    static final int GUARD_ORDER = 1000;

    private static final String REGISTRY = "bloomGuards";

    @Bean
    @ConditionalOnMissingBean
    BloomGuards disabledBloomGuards() {
        return new DisabledGuards();
    }

    /** Nested, because Javadoc 17 fails on an undocumented record in a public annotation. */
    @Configuration(proxyBeanMethods = false)
    @EnableConfigurationProperties(BloomGuardProperties.class)
    static class Binding {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnProperty(name = "bloom-guard.enabled", matchIfMissing = true, havingValue = "true")
    @Import({ProxyCreator.class, AdviceConfiguration.class, WeavingConfiguration.class, WatchConfiguration.class})
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static class Enabled {

        @Bean(REGISTRY)
        @DependsOn("bloomGuardShutdownOrder")
        GuardRegistry bloomGuards(
                BloomGuardProperties properties,
                GuardedMethods methods,
                ObjectProvider<DataAccess> dataAccess,
                SharingChoice sharing,
                TableRenames renames,
                KeyLearning learning,
                LocalCommits commits,
                ApplicationContext context,
                ConfigurableListableBeanFactory beans) {
            Frameworks frameworks = new Frameworks(dataAccess.orderedStream().toList());
            return new GuardRegistry(
                    new ConfiguredGuards(properties, beans, frameworks, sharing, renames, learning, commits, context),
                    methods,
                    frameworks,
                    learning);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TableRenames bloomGuardTableRenames() {
            return new TableRenames();
        }

        @Bean
        TableAccess bloomGuardTableAccess(ApplicationContext context) {
            return new TableAccess(context);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static LocalCommits bloomGuardLocalCommits(ObjectProvider<BloomGuardProperties> properties) {
            return new LocalCommits(() -> properties.getObject().anyGuardLags());
        }

        @Bean
        SharingChoice bloomGuardSharingChoice(
                BloomGuardProperties properties, ConfigurableListableBeanFactory beans, Environment environment) {
            return new SharingChoice(properties, beans, environment.getProperty("spring.application.name"));
        }

        @Bean
        ShutdownOrder bloomGuardShutdownOrder(ConfigurableListableBeanFactory beans, SharingChoice sharing) {
            return new ShutdownOrder(beans, REGISTRY, sharing::usesRedis);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        GuardedMethods bloomGuardedMethods(ConfigurableListableBeanFactory beans) {
            return new GuardedMethods(beans);
        }

        /** Under lazy initialisation, nothing else may have asked for the migrations yet. */
        @Bean
        @DependsOnDatabaseInitialization
        WarmUp bloomGuardWarmUp(GuardRegistry registry, ApplicationContext context) {
            return new WarmUp(registry, context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnProperty(name = "bloom-guard.enabled", matchIfMissing = true, havingValue = "true")
    @ConditionalOnClass(name = "org.springframework.data.repository.Repository")
    static class SpringData {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static RepositoryCheck bloomGuardRepositoryCheck(ConfigurableListableBeanFactory beans) {
            return new RepositoryCheck(beans);
        }

        @Bean
        static SpringDataAccess bloomGuardSpringDataAccess(ConfigurableListableBeanFactory beans) {
            return new SpringDataAccess(beans);
        }
    }

    /** The advisors need proxies even under {@code spring.aop.auto=false}. */
    static class ProxyCreator implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
