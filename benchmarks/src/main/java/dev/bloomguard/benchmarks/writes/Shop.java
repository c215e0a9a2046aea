package dev.bloomguard.benchmarks.writes;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.setup.Boot;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.HandWrittenGuard;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.data.jpa.JpaRepositoriesAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One application that writes stock in a database of its own, with a defence on the sku. Each write is a transaction. */
public final class Shop implements AutoCloseable {

    public enum Access {
        JPA,
        MYBATIS
    }

    private final AtomicLong ids = new AtomicLong();
    private final ConfigurableApplicationContext context;
    private final @Nullable HandWrittenGuard handWritten;
    private final TransactionTemplate transaction;
    private final JdbcTemplate console;
    private final Writer writer;

    /** MyBatis implements this as a mapper. */
    interface Writer {
        @Insert("insert into stock (id, sku, amount) values (#{id}, #{sku}, 0)")
        void insert(@Param("id") long id, @Param("sku") String sku);

        @Update("update stock set amount = amount + 1 where id = #{id}")
        void update(long id);
    }

    private record JpaWriter(EntityManager entities) implements Writer {
        @Override
        public void insert(long id, String sku) {
            Stock stock = new Stock();
            stock.id = id;
            stock.sku = sku;
            entities.persist(stock);
        }

        @Override
        public void update(long id) {
            entities.find(Stock.class, id).amount++;
        }
    }

    Shop(MeteredServer server, RedisServer redis, Access access, Defence defence) {
        Database database = server.newDatabase();
        console = server.console(database);
        console.execute(
                "create table stock (id bigint primary key, sku varchar(40) not null unique, amount bigint not null)");
        console.execute("insert into stock values (0, 'SKU-0', 0)");
        List<String> settings = new ArrayList<>(
                access == Access.JPA
                        ? List.of(
                                "bloom-guard.guards.skus.entity=" + Stock.class.getName(),
                                "bloom-guard.guards.skus.attribute=sku")
                        : List.of("bloom-guard.guards.skus.query=select sku from stock"));
        settings.add("bloom-guard.guards.skus.expected-keys=2000000");
        context = Boot.start(access == Access.JPA ? Jpa.class : Mybatis.class, database, defence, redis, settings);
        defence.awaitGuards(context);
        handWritten = defence == Defence.REDISSON ? HandWrittenGuard.overRedisson(redis.address(), List::of) : null;
        transaction = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        writer = access == Access.JPA
                ? new JpaWriter(SharedEntityManagerCreator.createSharedEntityManager(
                        context.getBean(EntityManagerFactory.class)))
                : new SqlSessionTemplate(context.getBean(SqlSessionFactory.class)).getMapper(Writer.class);
    }

    public void insert() {
        long id = ids.incrementAndGet();
        String sku = "SKU-" + id;
        if (handWritten != null) {
            handWritten.adder().accept(sku);
        }
        transaction.executeWithoutResult(status -> writer.insert(id, sku));
    }

    /** Updates a column that is not the key. */
    public void update() {
        transaction.executeWithoutResult(status -> writer.update(0));
    }

    /** Goes around the application in one round trip, so that little but the server's own work is timed. */
    public void insertWithPlainSql() {
        long id = ids.incrementAndGet();
        console.update("insert into stock values (?, ?, 0)", id, "SKU-" + id);
    }

    @Override
    public void close() {
        context.close();
        if (handWritten != null) {
            handWritten.close();
        }
    }

    @EnableAutoConfiguration
    static class Jpa {}

    @EnableAutoConfiguration(exclude = {HibernateJpaAutoConfiguration.class, JpaRepositoriesAutoConfiguration.class})
    static class Mybatis {
        @Bean
        SqlSessionFactory sqlSessionFactory(DataSource dataSource) throws Exception {
            SqlSessionFactoryBean builder = new SqlSessionFactoryBean();
            builder.setDataSource(dataSource);
            SqlSessionFactory factory = requireNonNull(builder.getObject());
            factory.getConfiguration().addMapper(Writer.class);
            return factory;
        }
    }
}
