package dev.bloomguard.sample.catalogue;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Fills an empty table. The guard does not see this SQL, and need not: its warm-up comes later. */
@Component
class GeneratedProducts implements InitializingBean {
    private static final Logger log = LoggerFactory.getLogger(GeneratedProducts.class);

    private final JdbcClient jdbc;
    private final int count;

    GeneratedProducts(JdbcClient jdbc, @Value("${sample.products}") int count) {
        this.jdbc = jdbc;
        this.count = count;
    }

    @Override
    public void afterPropertiesSet() {
        if (jdbc.sql("select exists (select 1 from product)")
                .query(Boolean.class)
                .single()) {
            return;
        }
        log.info("Generating {} products, once", count);
        try {
            jdbc.sql("""
                    insert into product (sku, name, price)
                    select 'SKU-' || n, 'Product ' || n, mod(n, 200) + 0.99
                    from generate_series(1, ?) as numbers (n)
                    """).param(count).update();
        } catch (DuplicateKeyException e) {
            log.info("Another instance has generated the products");
        }
    }
}
