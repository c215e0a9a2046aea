package dev.bloomguard.sample.demo;

import java.util.Locale;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Writes products as an import or an SQL console would: without Hibernate, so that the guard is not told. */
@Component
class OutsideWriter {
    private final JdbcClient jdbc;

    OutsideWriter(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns the SKU of the new product. */
    String write() {
        String sku = "SQL-" + UUID.randomUUID().toString().substring(0, 8).toUpperCase(Locale.ROOT);
        jdbc.sql("insert into product (sku, name, price) values (?, 'Imported product', 9.99)")
                .param(sku)
                .update();
        return sku;
    }
}
