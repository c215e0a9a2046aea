package com.example.tenants;

import dev.bloomguard.spring.BloomGuarded;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.util.Map;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.annotation.Id;
import org.springframework.data.r2dbc.core.R2dbcEntityTemplate;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.relational.core.query.Criteria;
import org.springframework.data.relational.core.query.Query;
import org.springframework.r2dbc.connection.lookup.AbstractRoutingConnectionFactory;
import reactor.core.publisher.Mono;

/** A service whose caller chooses the database. */
@SpringBootApplication
public class Tenants {
    @Table("users")
    public record Member(@Id Long id, String name) {}

    public static class Members {
        private final R2dbcEntityTemplate database;

        Members(R2dbcEntityTemplate database) {
            this.database = database;
        }

        @BloomGuarded(entity = Member.class, attribute = "name")
        public Mono<Member> find(String name) {
            return database.selectOne(Query.query(Criteria.where("name").is(name)), Member.class);
        }
    }

    @Bean
    Members members(R2dbcEntityTemplate database) {
        return new Members(database);
    }

    @Bean
    @ConditionalOnProperty("tenant.url")
    ConnectionFactory router(Environment settings) {
        var router = new AbstractRoutingConnectionFactory() {
            @Override
            protected Mono<Object> determineCurrentLookupKey() {
                return Mono.deferContextual(context -> Mono.justOrEmpty(context.getOrEmpty("tenant")));
            }
        };
        router.setDefaultTargetConnectionFactory(ConnectionFactories.get(settings.getProperty("spring.r2dbc.url")));
        router.setTargetConnectionFactories(
                Map.of("acme", ConnectionFactories.get(settings.getProperty("tenant.url"))));
        return router;
    }
}
