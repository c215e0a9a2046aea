package dev.bloomguard.sample.catalogue;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.SQLException;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Looks products up and adds them. It is an ordinary service, and knows nothing of the guard. */
@Service
public class Catalogue {
    private static final String UNIQUE_VIOLATION = "23505";

    private final ProductRepository products;
    private final Counter lookups;
    private final boolean cachesMisses;

    Catalogue(ProductRepository products, MeterRegistry meters, @Value("${sample.cache-misses}") boolean cachesMisses) {
        this.products = products;
        this.lookups = meters.counter("catalogue.lookups");
        this.cachesMisses = cachesMisses;
    }

    @Transactional(readOnly = true)
    public Optional<Product> find(String sku) {
        lookups.increment();
        return products.findBySku(Product.normalSku(sku));
    }

    /**
     * Returns false if the SKU is taken. The unique index decides that. A check before the insert could not: another
     * request may add the SKU just after it, and under {@code sharing: none} the guard does not know an imported row.
     */
    public boolean add(Product product) {
        try {
            products.save(product);
            return true;
        } catch (DataIntegrityViolationException e) {
            if (e.getMostSpecificCause() instanceof SQLException sql && UNIQUE_VIOLATION.equals(sql.getSQLState())) {
                return false;
            }
            throw e;
        }
    }

    /** The number of calls to {@link #find} so far. */
    public long lookups() {
        return (long) lookups.count();
    }

    /** Whether the cache also holds the SKUs that were not found. */
    public boolean cachesMisses() {
        return cachesMisses;
    }
}
