package dev.bloomguard.spring.woven;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.List;
import java.util.function.LongConsumer;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** The classes that the tests weave. A lookup that runs finds any key, so an empty answer is a rejection. */
@SuppressWarnings("unused") // The advice reads the parameters.
public final class Woven {

    private Woven() {}

    public static final class Users {

        public String findFromInside(long id) {
            return find(id);
        }

        @BloomGuarded("users")
        private String find(long id) {
            return "user " + id;
        }

        @BloomGuarded("users")
        public List<Long> findAll(List<Long> ids) {
            return ids;
        }

        @BloomGuarded("users")
        public boolean exists(long id) {
            return true;
        }

        @BloomGuarded(value = "users", orThrow = NoSuchFieldException.class)
        public void require(long id) throws NoSuchFieldException {}

        @BloomGuarded("users")
        @BloomAdd(value = "users", key = "#result")
        public Mono<Long> twinOf(long id) {
            return Mono.just(id + 1000);
        }

        public void registerFromInside(long id) {
            register(id);
        }

        @BloomAdd("users")
        private void register(long id) {}

        @BloomAdd(value = "users", key = "#one")
        @BloomAdd(value = "users", key = "#other")
        public static void registerTwo(long one, long other) {}
    }

    /** Counts how often a key is read, which each advice does a fixed number of times. */
    public static class CountedKey {

        public int reads;

        public long getId() {
            reads++;
            return 1;
        }
    }

    public interface Directory {

        @BloomGuarded("users")
        String inherited(long id);

        @BloomAdd("users")
        void addInherited(long id);

        @BloomGuarded("users")
        String both(long id);

        @BloomAdd(value = "users", key = "#key.id")
        void countInherited(CountedKey key);
    }

    public static class Base {

        @BloomGuarded("users")
        public String overridden(long id) {
            return "found";
        }

        @BloomGuarded("users")
        public String annotatedTwice(long id) {
            return "found";
        }
    }

    public static class Service extends Base implements Directory {

        @Override
        public String inherited(long id) {
            return "found";
        }

        @Override
        public void addInherited(long id) {}

        @Override
        @BloomGuarded("users")
        public String both(long id) {
            return "found";
        }

        @Override
        public String overridden(long id) {
            return super.overridden(id) + " again";
        }

        @Override
        @BloomGuarded("users")
        public String annotatedTwice(long id) {
            return super.annotatedTwice(id) + " again";
        }

        @BloomGuarded("users")
        public String direct(long id) {
            return "found";
        }

        public String directFromInside(long id) {
            return direct(id);
        }

        @Override
        public void countInherited(CountedKey key) {}

        @BloomAdd(value = "users", key = "#key.id")
        public void countDirect(CountedKey key) {}
    }

    public static class Store {

        @BloomGuarded("users")
        @Cacheable("users")
        @Transactional
        public String load(long id) {
            return "user " + id;
        }

        public String loadFromInside(long id) {
            return load(id);
        }

        @BloomGuarded("users")
        @Transactional
        public String chain(long id) {
            return id > 3 ? "end" : id + " " + chain(id + 1);
        }

        @BloomAdd(value = "users", key = "#result")
        @Transactional
        public long insert(long id, LongConsumer beforeCommit) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    beforeCommit.accept(id);
                }
            });
            return id;
        }
    }

    /** Calls itself while its context starts and while it closes. */
    public static class Seeder {

        public String early;
        public boolean closed;

        public Seeder() {
            add(70);
        }

        @PostConstruct
        void seed() {
            add(71);
            early = find(99);
        }

        @PreDestroy
        void close() {
            add(72);
            closed = true;
        }

        @BloomAdd("users")
        private void add(long id) {}

        @BloomGuarded("users")
        private String find(long id) {
            return "found";
        }
    }

    public static class Stranger {

        @BloomAdd("elsewhere")
        public String add(long id) {
            return "written";
        }
    }
}
