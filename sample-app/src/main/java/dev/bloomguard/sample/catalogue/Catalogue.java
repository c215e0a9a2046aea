package dev.bloomguard.sample.catalogue;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.stereotype.Service;

/** Looks products up and adds them. */
@Service
public class Catalogue {
    private final ProductRepository products;
    private final Counter lookups;
    private final boolean cachesMisses;

    Catalogue(ProductRepository products, MeterRegistry meters, @Value("${sample.cache-misses}") boolean cachesMisses) {
        this.products = products;
        this.lookups = meters.counter("catalogue.lookups");
        this.cachesMisses = cachesMisses;
    }

    public Optional<Product> find(String sku) {
        lookups.increment();
        return products.findBySku(Product.normalSku(sku));
    }

    /** Returns false if the SKU is taken. The guard learns a new SKU from Hibernate, before the commit. */
    public boolean add(Product product) {
        if (products.existsBySku(product.getSku())) {
            return false;
        }
        try {
            products.save(product);
            return true;
        } catch (DataIntegrityViolationException e) {
            if (products.existsBySku(product.getSku())) {
                return false; // Another request added it first.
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
