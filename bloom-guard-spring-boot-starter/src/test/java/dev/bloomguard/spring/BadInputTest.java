package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Flow;
import kotlin.coroutines.Continuation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each mistake fails the start-up, with its place and the way out. */
class BadInputTest {

    record User(long id) {}

    static class UnknownGuard {
        @BloomGuarded("user")
        public String find(long id) {
            return "";
        }
    }

    static class UnknownGuardToAdd {
        @BloomAdd("user")
        public void save(long id) {}
    }

    static class Bare {
        @BloomGuarded
        public String find(long id) {
            return "";
        }
    }

    static class NoKey {
        @BloomGuarded("users")
        public String find(long id, String locale) {
            return "";
        }
    }

    static class Unparsable {
        @BloomGuarded(value = "users", key = "#id +")
        public String find(long id) {
            return "";
        }
    }

    static class NoHash {
        @BloomGuarded(value = "users", key = "id")
        public String find(long id) {
            return "";
        }
    }

    static class UnknownParameter {
        @BloomGuarded(value = "users", key = "'a' + #di")
        public String find(long id) {
            return "";
        }
    }

    static class UnknownProperty {
        @BloomGuarded(value = "users", key = "#user.di")
        public String find(User user) {
            return "";
        }
    }

    static class ResultOfALookup {
        @BloomGuarded(value = "users", key = "#result")
        public String find(long id) {
            return "";
        }
    }

    static class ResultOfVoid {
        @BloomAdd(value = "users", key = "#result")
        public void save(long id) {}
    }

    static class PropertyOfAList {
        @BloomAdd(value = "users", key = "#users.id")
        public void save(List<User> users) {}
    }

    static class Primitive {
        @BloomGuarded("users")
        public int age(long id) {
            return 0;
        }
    }

    static class NoResult {
        @BloomGuarded("users")
        public void check(long id) {}
    }

    static class OtherStream {
        @BloomGuarded("users")
        public Flow.Publisher<String> find(long id) {
            return null;
        }
    }

    static class Undeclared {
        @BloomGuarded(value = "users", orThrow = IOException.class)
        public void check(long id) {}
    }

    static class NoConstructor {
        @BloomGuarded(value = "users", orThrow = TypeNotPresentException.class)
        public void check(long id) {}
    }

    static class BadDuration {
        @BloomGuarded(value = "users", rememberMisses = "soon")
        public String find(long id) {
            return "";
        }
    }

    static class RememberedBatch {
        @BloomGuarded(value = "users", rememberMisses = "1s")
        public List<String> find(List<Long> ids) {
            return List.of();
        }
    }

    static class Final {
        @BloomGuarded("users")
        public final String find(long id) {
            return "";
        }
    }

    static class Private {
        @SuppressWarnings({"UnusedMethod", "UnusedVariable"})
        @BloomAdd("users")
        private void save(long id) {}
    }

    static class NoOrThrow {
        @BloomGuarded(value = "users", orThrowWith = "#id")
        public void check(long id) {}
    }

    static class TooManyArguments {
        @BloomGuarded(
                value = "users",
                orThrow = IllegalStateException.class,
                orThrowWith = {"1", "2", "3", "4"})
        public void check(long id) {}
    }

    static class UnknownArgument {
        @BloomGuarded(value = "users", orThrow = IllegalStateException.class, orThrowWith = "#di")
        public void check(long id) {}
    }

    static class PositionalKey {
        @BloomGuarded(value = "users", positional = true)
        public List<String> find(long id) {
            return List.of();
        }
    }

    static class PositionalSet {
        @BloomGuarded(value = "users", positional = true)
        public Set<String> find(List<Long> ids) {
            return Set.of();
        }
    }

    static class Suspending {
        @BloomGuarded(value = "users", key = "#id")
        public Object find(long id, Continuation<String> next) {
            return "";
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            UnknownGuard      | There is no guard 'user'. Use one of [users]
            UnknownGuardToAdd | There is no guard 'user'. Use one of [users]
            Bare              | @BloomGuarded("users")
            NoKey             | has 2 parameters and no key. Say what the key is, for example key = "#id"
            Unparsable        | "#id +" is not valid SpEL
            NoHash            | as in "#id"
            UnknownParameter  | uses #di, which this method does not have. Use one of [#id]
            UnknownProperty   | reads 'di' from User, which has no such property
            ResultOfALookup   | uses #result
            ResultOfVoid      | uses #result
            PropertyOfAList   | write .![id]
            Primitive         | no int to return. Set orThrow
            NoResult          | no void to return. Set orThrow
            OtherStream       | Publisher is not supported
            Undeclared        | Add it to the throws clause
            NoConstructor     | cannot create a TypeNotPresentException
            BadDuration       | "soon" is not a length of time
            RememberedBatch   | Remove rememberMisses
            Final             | is final, so a proxy cannot intercept it
            Private           | is private, so a proxy cannot intercept it
            NoOrThrow         | has orThrowWith but no orThrow
            TooManyArguments  | no constructor with 4 parameters
            UnknownArgument   | The orThrowWith expression uses #di
            PositionalKey     | this key is a single one
            PositionalSet     | must be a List, an array or a Map
            Suspending        | kotlinx-coroutines-reactor and kotlin-reflect
            """)
    void annotationOnALazyBean(String bean, String advice) throws Exception {
        TestApp app = TestApp.of(Class.forName(BadInputTest.class.getName() + "$" + bean))
                .users(new TestApp.Rows())
                .set("spring.main.lazy-initialization=true");

        assertThatThrownBy(app::start).hasMessageContaining(" on " + bean + ".").hasMessageContaining(advice);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            guards.users.error-rate=1                | bloom-guard.guards.users: Guard 'users'
            defaults.error-rate=0                    | bloom-guard.guards.users: Guard 'users'
            guards.users.expected-keys=9000000000000 | raise -Xmx
            guards.users.eror-rate=0.1               | [bloom-guard.guards.users.eror-rate] were left unbound
            guards.users.audit.onein100=1            | were left unbound
            defaults.overlapp=1s                     | [bloom-guard.defaults.overlapp] were left unbound
            shareing=none                            | [bloom-guard.shareing] were left unbound
            guards.users.mode=enforced               | bloom-guard.guards.users.mode
            guards.uesrs.mode=shadow                 | bloom-guard.guards.uesrs: The guard has no source
            guards.users.query=select 1              | more than one source
            guards.users.key-source=row              | names 'row', which is not a KeySource bean. Use one of [rows]
            guards.other.query=select 1              | no primary DataSource
            guards.other.entity=User                 | entity and attribute go together
            defaults.query=select 1                  | cannot have a source in common
            sharing=redis                            | there is no RedissonClient bean
            sharing=auto                             | who writes these tables?
            sharing=database                         | implement QueryableKeySource
            guards.users.sharing=database            | bloom-guard.guards.users: sharing is database
            guards.users.sharing=redis               | there is no RedissonClient bean
            guards.users.warm-up=none                | Set sharing to database
            guards.users.confirm.every=2s            | must be from 0 to 500 ms
            sharing=auto                             | set bloom-guard.sharing=none
            """)
    void property(String property, String advice) {
        TestApp app = TestApp.of().users(new TestApp.Rows()).set("bloom-guard." + property);

        assertThatThrownBy(app::start).hasStackTraceContaining(advice);
    }

    @ParameterizedTest
    @CsvSource({"blocking, auto", "background, auto", "background, number"})
    void invalidSql(String warmUp, String format) {
        TestApp app = TestApp.of()
                .database()
                .set(
                        "bloom-guard.guards.users.query=select id from uesrs",
                        "bloom-guard.guards.users.key-format=" + format,
                        "bloom-guard.guards.users.warm-up=" + warmUp);

        assertThatThrownBy(app::start).hasMessageContaining("'users'").hasMessageContaining("uesrs");
    }

    @ParameterizedTest
    @CsvSource({"blocking", "background"})
    void invalidCatchUp(String warmUp) {
        TestApp app = TestApp.of()
                .database()
                .set(
                        "bloom-guard.guards.users.catch-up.query=select id, changed from users where changed >= ?",
                        "bloom-guard.guards.users.warm-up=" + warmUp);

        assertThatThrownBy(app::start).hasMessageContaining("catch-up");
    }
}
