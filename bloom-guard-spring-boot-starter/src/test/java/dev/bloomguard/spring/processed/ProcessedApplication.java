package dev.bloomguard.spring.processed;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.autoconfigure.BloomGuardAutoConfiguration;
import java.util.List;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.sql.init.SqlInitializationAutoConfiguration;
import org.springframework.context.annotation.Bean;

/** An application for Spring's ahead-of-time processing. Its table holds the ids 1 to 3. */
@ImportAutoConfiguration({
    AopAutoConfiguration.class,
    DataSourceAutoConfiguration.class,
    SqlInitializationAutoConfiguration.class,
    BloomGuardAutoConfiguration.class
})
public class ProcessedApplication {

    public record Request(long id) {}

    public static class Users {

        @BloomGuarded(value = "users", key = "#request.id")
        public boolean exists(Request request) {
            return true;
        }

        @BloomAdd("users")
        public void add(long id) {}
    }

    @Bean
    Users users() {
        return new Users();
    }

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(ProcessedApplication.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        try (var context = application.run(
                "--spring.sql.init.schema-locations=classpath:dev/bloomguard/spring/users.sql",
                "--bloom-guard.guards.users.query=select id from users",
                "--bloom-guard.defaults.audit.one-in=0",
                "--bloom-guard.defaults.error-rate=1e-9")) {
            Users users = context.getBean(Users.class);
            users.add(51);
            List<Boolean> answers =
                    List.of(users.exists(new Request(1)), users.exists(new Request(50)), users.exists(new Request(51)));
            System.out.println("generated: " + AotDetector.useGeneratedArtifacts() + ", answers: " + answers);
        }
    }
}
