package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.DataAccessTest.User;
import dev.bloomguard.spring.TestApp.Rows;
import dev.bloomguard.spring.woven.Woven.CountedKey;
import dev.bloomguard.spring.woven.Woven.Seeder;
import dev.bloomguard.spring.woven.Woven.Service;
import dev.bloomguard.spring.woven.Woven.Store;
import dev.bloomguard.spring.woven.Woven.Stranger;
import dev.bloomguard.spring.woven.Woven.Users;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.autoconfigure.data.jdbc.JdbcRepositoriesAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AdviceMode;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What {@link WeavingTest} runs in a JVM with woven classes: each public instance method is one scenario. */
final class WovenScenarios {

    private static final String ASPECTJ = "bloom-guard.advice-mode=aspectj";

    static Stream<Method> all() {
        return Arrays.stream(WovenScenarios.class.getDeclaredMethods())
                .filter(method -> method.getModifiers() == Modifier.PUBLIC);
    }

    public static void main(String[] args) throws Exception {
        for (Method scenario : all().toList()) {
            try {
                scenario.invoke(new WovenScenarios());
                System.out.println("passed " + scenario.getName());
            } catch (InvocationTargetException failed) {
                System.out.println("failed " + scenario.getName());
                failed.getCause().printStackTrace(System.out);
            }
        }
    }

    private static TestApp app(Class<?>... beans) {
        return TestApp.of(beans).users(new Rows(1L, 2L)).set(ASPECTJ);
    }

    private static BloomGuard guard(ConfigurableApplicationContext app) {
        return app.getBean(BloomGuards.class).get("users");
    }

    /** Each absent key is rejected, and each call is counted once. */
    private static void assertGuardedOnce(ConfigurableApplicationContext app, LongFunction<String> lookup) {
        long passed = guard(app).status().passed();
        long rejected = guard(app).status().rejected();

        assertThat(lookup.apply(1)).isNotNull();
        assertThat(lookup.apply(50)).isNull();
        assertThat(guard(app).status().passed()).isEqualTo(passed + 1);
        assertThat(guard(app).status().rejected()).isEqualTo(rejected + 1);
    }

    public void privateAndStaticMethodsOfAFinalClassWorkWithoutAProxy() {
        try (var app = app(Users.class).start()) {
            Users users = app.getBean(Users.class);
            assertThat(AopUtils.isAopProxy(users)).isFalse();
            assertGuardedOnce(app, users::findFromInside);
            assertThat(users.findAll(List.of(2L, 50L, 1L))).containsExactly(2L, 1L);
            assertThat(users.exists(50)).isFalse();
            assertThatThrownBy(() -> users.require(50)).isInstanceOf(NoSuchFieldException.class);

            users.registerFromInside(50);
            Users.registerTwo(51, 52);
            assertThat(users.findAll(List.of(50L, 51L, 52L, 53L))).containsExactly(50L, 51L, 52L);
        }
    }

    public void monoIsDecidedOnEachSubscriptionOnAnyThread() {
        try (var app = app(Users.class).start()) {
            Users users = app.getBean(Users.class);
            Mono<Long> twin = users.twinOf(50).subscribeOn(Schedulers.boundedElastic());
            assertThat(twin.block()).isNull();

            users.registerFromInside(50);
            assertThat(twin.block()).isEqualTo(1050);
            assertThat(twin.block()).isEqualTo(1050);
            assertThat(guard(app).status().passed()).isEqualTo(2);
            assertThat(users.exists(1050)).isTrue();
        }
    }

    public void everyPlaceOfAnAnnotationIsAdvisedOnceInEitherMode() {
        for (String mode : List.of("proxy", "AspectJ", "aspect-j")) {
            try (var app =
                    app(Service.class).set("bloom-guard.advice-mode=" + mode).start()) {
                Service service = app.getBean(Service.class);
                assertGuardedOnce(app, service::direct);
                assertGuardedOnce(app, service::inherited);
                assertGuardedOnce(app, service::both);
                assertGuardedOnce(app, service::overridden);
                assertGuardedOnce(app, service::annotatedTwice);
                assertThat(service.directFromInside(50)).isEqualTo(mode.equals("proxy") ? "found" : null);

                CountedKey proxied = new CountedKey();
                CountedKey woven = new CountedKey();
                service.countInherited(proxied);
                service.countDirect(woven);
                assertThat(woven.reads).isPositive().isEqualTo(proxied.reads);
                service.addInherited(50);
                assertThat(service.direct(50)).isEqualTo("found");
            }
        }
    }

    public void repositoriesAndMappersKeepWorking() {
        try (var app = TestApp.of(DataAccessTest.Repositories.class, Users.class)
                .database()
                .with(JdbcRepositoriesAutoConfiguration.class, MybatisAutoConfiguration.class)
                .set(ASPECTJ)
                .start()) {
            app.getBean(JdbcTemplate.class).update("insert into users values (50, 'unseen')");
            var repository = app.getBean(DataAccessTest.UserRepository.class);
            var mapper = app.getBean(DataAccessTest.UserMapper.class);
            assertGuardedOnce(app, id -> repository.findById(id).map(User::name).orElse(null));
            assertGuardedOnce(app, id -> mapper.nameOf("x", id));

            var draft = new DataAccessTest.Draft();
            mapper.insert(draft);
            assertThat(repository.findById(draft.id)).isPresent();
            assertThat(mapper.nameOf("x", repository.save(new User(null, "eve")).id()))
                    .isEqualTo("eve");
        }
    }

    @EnableCaching
    @EnableTransactionManagement
    static class InProxies {}

    @EnableCaching(mode = AdviceMode.ASPECTJ)
    @EnableTransactionManagement(mode = AdviceMode.ASPECTJ)
    static class InAspects {}

    @SuppressWarnings("serial")
    static class CountedTransactions extends AbstractPlatformTransactionManager {

        final AtomicInteger begun = new AtomicInteger();

        @Override
        protected Object doGetTransaction() {
            return this;
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {
            begun.incrementAndGet();
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {}

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    public void guardRunsOutsideAndAddInsideTheCacheAndTheTransaction() {
        for (Class<?> style : List.of(InProxies.class, InAspects.class)) {
            try (var app = app(style, Store.class, CountedTransactions.class)
                    .bean("caches", CacheManager.class, ConcurrentMapCacheManager::new)
                    .start()) {
                Store store = app.getBean(Store.class);
                assertThat(AopUtils.isAopProxy(store)).isEqualTo(style == InProxies.class);
                assertThat(store.load(60)).isNull();
                assertThat(app.getBean(CountedTransactions.class).begun).hasValue(0);
                assertGuardedOnce(app, store::load);
                assertGuardedOnce(app, store::loadFromInside);
                assertThat(store.chain(1)).isEqualTo("1 2 null");

                List<Boolean> known = new ArrayList<>();
                store.insert(60, id -> known.add(guard(app).mightExist(id)));
                assertThat(known).containsExactly(true);
                assertThat(store.load(60)).isEqualTo("user 60");
            }
        }
    }

    public void eachContextGuardsOnlyItsOwnBeans() {
        try (var first = app(Service.class, Users.class).start();
                var second = app(Service.class).users(new Rows(7L)).start();
                var proxied = app(Service.class)
                        .users(new Rows(8L))
                        .unset("bloom-guard.advice-mode")
                        .start();
                var disabled =
                        app(Service.class).set("bloom-guard.enabled=false").start()) {
            assertThat(found(first)).containsExactly(1L);
            assertThat(found(second)).containsExactly(7L);
            assertThat(found(proxied)).containsExactly(8L);
            assertThat(found(disabled)).containsExactly(1L, 7L, 8L, 9L);

            first.getBean(Users.class).registerFromInside(9);
            assertThat(found(first)).containsExactly(1L, 9L);
            assertThat(found(second)).containsExactly(7L);
        }
    }

    private static List<Long> found(ConfigurableApplicationContext app) {
        return Stream.of(1L, 7L, 8L, 9L)
                .filter(id -> app.getBean(Service.class).direct(id) != null)
                .toList();
    }

    public void objectThatIsNoBeanPassesAndAddsToEveryContext() {
        try (var first = app(Users.class).start();
                var second = app(Users.class).start()) {
            assertThat(new Users().exists(50)).isTrue();
            assertThat(first.getBean(Users.class).exists(50)).isFalse();

            new Users().registerFromInside(50);
            assertThat(first.getBean(Users.class).exists(50)).isTrue();
            assertThat(second.getBean(Users.class).exists(50)).isTrue();
            assertThat(new Stranger().add(1)).isEqualTo("written");
        }
    }

    public void beanOfTwoContextsIsRejectedByNeither() {
        Users shared = new Users();
        try (var first = app().bean("shared", Users.class, () -> shared).start();
                var second = app().users(new Rows(7L))
                        .bean("shared", Users.class, () -> shared)
                        .start()) {
            assertThat(shared.findAll(List.of(1L, 7L))).containsExactly(1L, 7L);
        }
    }

    public void callsWorkWhileTheContextStartsAndAfterItCloses() {
        Seeder seeder;
        Users users;
        try (var app = app(Seeder.class, Users.class).start()) {
            seeder = app.getBean(Seeder.class);
            users = app.getBean(Users.class);
            assertThat(seeder.early).isEqualTo("found");
            assertThat(users.findAll(List.of(70L, 71L, 99L))).containsExactly(70L, 71L);
        }
        assertThat(seeder.closed).isTrue();
        users.registerFromInside(98);
        assertThat(users.exists(99)).isTrue();
    }

    static class LeftOut {

        @BloomAdd("users")
        public void add(long id) {}
    }

    public void classThatTheWeaverLeftOutFailsTheStartUpEvenIfLazy() {
        assertThatThrownBy(app(Users.class, LeftOut.class).set("spring.main.lazy-initialization=true")::start)
                .hasStackTraceContaining("@BloomAdd on LeftOut.add(long): bloom-guard.advice-mode is aspectj, but");
    }
}
