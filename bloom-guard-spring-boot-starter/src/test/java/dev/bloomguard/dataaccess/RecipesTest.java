package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.ListCrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Transactional;

/** The recipes of docs/writes.md, in full. */
class RecipesTest {

    @Table("users")
    record User(@Id Long id, String name) {}

    interface UserRepository extends ListCrudRepository<User, Long> {
        @Override
        @BloomGuarded("users")
        Optional<User> findById(Long id);

        @Override
        @BloomAdd(value = "users", key = "#result.id")
        <S extends User> S save(S user);

        @Override
        @BloomAdd(value = "users", key = "#result.![id]")
        <S extends User> List<S> saveAll(Iterable<S> users);
    }

    public static class NewUser {
        public Long id;
        public String name = "new";
    }

    interface UserMapper {
        @BloomGuarded("users")
        @Select("select id, name from users where id = #{id}")
        Optional<User> find(long id);

        @BloomAdd(value = "users", key = "#user.id")
        @Insert("insert into users (name) values (#{name})")
        @Options(useGeneratedKeys = true, keyProperty = "id")
        void insert(NewUser user);
    }

    static class UserDao {
        private final JdbcTemplate jdbc;
        private final BloomGuards guards;

        UserDao(JdbcTemplate jdbc, BloomGuards guards) {
            this.jdbc = jdbc;
            this.guards = guards;
        }

        @BloomGuarded("users")
        public Optional<String> nameOf(long id) {
            return jdbc.queryForList("select name from users where id = ?", String.class, id).stream()
                    .findFirst();
        }

        @Transactional
        @BloomAdd(value = "users", key = "#result")
        public Long register(String name) {
            return jdbc.queryForObject("insert into users (name) values (?) returning id", Long.class, name);
        }

        @Transactional
        public void importAll(Map<Long, String> names) {
            names.forEach((id, name) -> {
                guards.add("users", id);
                jdbc.update("insert into users (id, name) values (?, ?)", id, name);
            });
        }
    }

    @EnableAutoConfiguration(exclude = HibernateJpaAutoConfiguration.class)
    @EnableJdbcRepositories(
            considerNestedRepositories = true,
            includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = UserRepository.class))
    static class Setup {
        @Bean
        MapperFactoryBean<UserMapper> mapper(SqlSessionFactory sessions) {
            MapperFactoryBean<UserMapper> mapper = new MapperFactoryBean<>(UserMapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }
    }

    private static final long SCANNED = 1_000;
    private static ConfigurableApplicationContext app;

    @BeforeAll
    static void start() {
        Database database = Server.POSTGRESQL.newDatabase();
        new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()))
                .execute("create table users (id bigserial primary key, name text);" + " insert into users values ("
                        + SCANNED + ", 'old')");
        app = new SpringApplicationBuilder(Setup.class, UserDao.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=off",
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password(),
                        "spring.data.jpa.repositories.enabled=false",
                        "bloom-guard.sharing=none",
                        "bloom-guard.guards.users.query=select id from users",
                        "bloom-guard.guards.users.error-rate=0.000001",
                        "bloom-guard.guards.users.audit.one-in=0")
                .run();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void springDataJdbc() {
        UserRepository users = app.getBean(UserRepository.class);
        User one = users.save(new User(null, "ada"));
        List<User> two = users.saveAll(List.of(new User(null, "bob"), new User(null, "cy")));

        findsAndRejects(users::findById, one.id(), two.get(0).id(), two.get(1).id());
    }

    @Test
    void myBatisWithGeneratedKeys() {
        UserMapper users = app.getBean(UserMapper.class);
        NewUser user = new NewUser();
        users.insert(user);

        findsAndRejects(users::find, user.id);
    }

    @Test
    void jdbcTemplate() {
        UserDao users = app.getBean(UserDao.class);
        users.importAll(Map.of(501L, "dee", 502L, "eve"));

        findsAndRejects(users::nameOf, users.register("flo"), 501, 502);
    }

    private static void findsAndRejects(LongFunction<Optional<?>> find, long... written) {
        for (long id : written) {
            assertThat(find.apply(id)).isPresent();
        }
        assertThat(find.apply(SCANNED)).isPresent();
        long rejected = rejected();
        assertThat(find.apply(-1)).isEmpty();
        assertThat(rejected()).isEqualTo(rejected + 1);
    }

    private static long rejected() {
        return app.getBean(BloomGuards.class).get("users").status().rejected();
    }
}
