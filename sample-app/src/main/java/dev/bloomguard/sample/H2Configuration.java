package dev.bloomguard.sample;

import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.simple.JdbcClient;

/** By default H2 writes a commit to its file half a second later, and loses it if the process is killed first. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnExpression("environment.getProperty('spring.datasource.url', '').startsWith('jdbc:h2:file:')")
class H2Configuration {

    /** Runs once the products are generated. In the URL, the setting would make that much slower, and the file larger. */
    @Bean
    SmartInitializingSingleton writeEachCommitAtOnce(JdbcClient jdbc) {
        return () -> jdbc.sql("set write_delay 0").update();
    }
}
