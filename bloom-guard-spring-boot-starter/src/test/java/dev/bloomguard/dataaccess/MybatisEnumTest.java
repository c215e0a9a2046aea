package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.dataaccess.CatalogRoutesTest.NoJpa;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.testservers.Database;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Param;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.type.EnumTypeHandler;
import org.apache.ibatis.type.JdbcType;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.context.annotation.Bean;

/** A guard sees what MyBatis sends to the driver, and not the enum that a type handler made it from. */
class MybatisEnumTest {

    enum Stage {
        OPEN,
        CANCELLED
    }

    static class Abbreviating extends EnumTypeHandler<Stage> {

        Abbreviating() {
            super(Stage.class);
        }

        @Override
        public void setNonNullParameter(PreparedStatement statement, int index, Stage stage, JdbcType type)
                throws SQLException {
            statement.setString(index, stage == Stage.CANCELLED ? "X" : stage.name());
        }
    }

    interface Tickets {
        @Insert("insert into ticket (stage, id) values (#{stage}, #{id})")
        void add(@Param("stage") Stage stage, @Param("id") long id);
    }

    static class Mappers {

        @Bean
        SqlSessionFactory sessions(DataSource database) throws Exception {
            var configuration = new Configuration();
            configuration.getTypeHandlerRegistry().register(Stage.class, new Abbreviating());
            var factory = new SqlSessionFactoryBean();
            factory.setDataSource(database);
            factory.setConfiguration(configuration);
            return factory.getObject();
        }

        @Bean
        MapperFactoryBean<Tickets> tickets(SqlSessionFactory sessions) {
            var mapper = new MapperFactoryBean<>(Tickets.class);
            mapper.setSqlSessionFactory(sessions);
            return mapper;
        }
    }

    @Test
    void anEnumPassesEvenIfEveryRowHoldsOneOfItsNames() {
        Database database = Server.H2.newDatabase();
        CatalogRoutesTest.console(database)
                .execute("create table ticket (stage varchar(20), id bigint);"
                        + " insert into ticket values ('OPEN', 1), ('CANCELLED', 0)");
        try (JpaApp app = JpaApp.start(
                NoJpa.class,
                database,
                List.of(Mappers.class),
                "bloom-guard.guards.stages.query=select stage from ticket where id > 0",
                "bloom-guard.guards.tickets.query=select stage, id from ticket")) {
            app.bean(Tickets.class).add(Stage.CANCELLED, 2);

            assertThat(app.guard("stages").status().rejecting()).isTrue();
            assertThat(app.guard("stages").mightExist(Stage.CANCELLED)).isTrue();
            assertThat(app.guard("tickets").mightExist(List.of(Stage.CANCELLED, 2L)))
                    .isTrue();
            assertThat(app.guard("tickets").mightExist(List.of(Stage.OPEN, 1L))).isTrue();
            assertThat(app.guard("tickets").mightExist(List.of("X", 2L))).isTrue();
            assertThat(app.guard("tickets").mightExist(List.of("OPEN", 2L))).isFalse();
        }
    }
}
