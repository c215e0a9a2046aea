package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.SqlSessionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.boot.autoconfigure.MybatisAutoConfiguration;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.boot.autoconfigure.data.jdbc.JdbcRepositoriesAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;

/** A row that is inserted around the guard shows which calls are guarded: they do not find it. */
class DataAccessTest {

    private static final long UNSEEN = 50;
    private static ConfigurableApplicationContext app;

    @Table("USERS")
    record User(@Id Long id, String name) {}

    interface UserRepository extends CrudRepository<User, Long> {

        @Override
        @BloomGuarded("users")
        Optional<User> findById(Long id);

        @BloomGuarded(value = "users", key = "#wanted")
        List<User> findByIdInAndNameNot(
                @org.springframework.data.repository.query.Param("wanted") List<Long> ids, String name);

        @Override
        @BloomAdd(value = "users", key = "#result.id")
        <S extends User> S save(S user);
    }

    static class Draft {
        public Long id;
        public String name = "dee";
    }

    interface UserMapper {

        @BloomGuarded(value = "users", key = "#userId")
        @Select("select name from users where id = #{userId} and name <> #{not}")
        String nameOf(@Param("not") String not, @Param("userId") long id);

        @BloomAdd(value = "users", key = "#draft.id")
        @Insert("insert into users (name) values (#{name})")
        @Options(useGeneratedKeys = true, keyProperty = "id")
        void insert(Draft draft);
    }

    interface Finder<K> {

        @BloomGuarded("users")
        List<String> names(K id);
    }

    static class SqlFinder implements Finder<Long> {

        private final JdbcTemplate jdbc;

        SqlFinder(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        public List<String> names(Long id) {
            return jdbc.queryForList("select name from users where id = ?", String.class, id);
        }

        public List<String> names(String id) {
            return names(Long.valueOf(id));
        }
    }

    @EnableJdbcRepositories(
            considerNestedRepositories = true,
            includeFilters = @Filter(type = FilterType.ASSIGNABLE_TYPE, classes = UserRepository.class))
    static class Repositories {

        @Bean
        MapperFactoryBean<UserMapper> mapper(SqlSessionFactory sessions) {
            MapperFactoryBean<UserMapper> mapper = new MapperFactoryBean<>(UserMapper.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }
    }

    @BeforeAll
    static void start() {
        app = TestApp.of(Repositories.class, SqlFinder.class)
                .database()
                .with(JdbcRepositoriesAutoConfiguration.class, MybatisAutoConfiguration.class)
                .start();
        app.getBean(JdbcTemplate.class).update("insert into users values (?, 'unseen')", UNSEEN);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void redeclaredRepositoryMethodIsGuardedThroughEitherInterface() {
        UserRepository users = app.getBean(UserRepository.class);
        CrudRepository<User, Long> generic = users;

        assertThat(users.findById(1L)).contains(new User(1L, "ada"));
        assertThat(users.findById(UNSEEN)).isEmpty();
        assertThat(generic.findById(UNSEEN)).isEmpty();
        assertThat(users.existsById(UNSEEN)).isTrue();
    }

    @Test
    void derivedQueryGetsOnlyTheKeysThatMayExist() {
        assertThat(app.getBean(UserRepository.class).findByIdInAndNameNot(List.of(2L, UNSEEN), "x"))
                .containsExactly(new User(2L, "bob"));
    }

    @Test
    void redeclaredSaveAddsItsGeneratedKeyThroughEitherInterface() {
        UserRepository users = app.getBean(UserRepository.class);
        CrudRepository<User, Long> generic = users;

        for (User saved : List.of(users.save(new User(null, "eve")), generic.save(new User(null, "flo")))) {
            assertThat(users.findById(saved.id())).contains(saved);
        }
        assertThat(users.findById(UNSEEN)).isEmpty();
    }

    @Test
    void mapperIsGuardedAndAddsTheKeyThatIsGeneratedIntoItsArgument() {
        UserMapper mapper = app.getBean(UserMapper.class);
        Draft draft = new Draft();
        mapper.insert(draft);

        assertThat(mapper.nameOf("x", draft.id)).isEqualTo("dee");
        assertThat(mapper.nameOf("x", UNSEEN)).isNull();
    }

    @Test
    void annotationOnAGenericInterfaceGuardsTheClassButNotItsOverload() {
        SqlFinder finder = app.getBean(SqlFinder.class);
        Finder<Long> generic = finder;

        assertThat(finder.names(3L)).containsExactly("cy");
        assertThat(finder.names(UNSEEN)).isEmpty();
        assertThat(generic.names(UNSEEN)).isEmpty();
        assertThat(finder.names(String.valueOf(UNSEEN))).containsExactly("unseen");
    }
}
