package com.example.bank;

import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** Two databases with the same table and different rows. */
@SpringBootApplication
public class BankApplication {

    @Bean
    @Primary
    DataSource current() {
        return database("current.sql");
    }

    @Bean
    DataSource archive() {
        return database("archive.sql");
    }

    private static DataSource database(String script) {
        return new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .addScript(script)
                .build();
    }
}
