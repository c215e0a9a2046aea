package dev.bloomguard.sample.catalogue;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.repository.Repository;

/** The two lookups share one guard, {@code product-sku}, which is inferred from their names. */
public interface ProductRepository extends Repository<Product, Long> {

    // A cached miss would hide a product that another instance adds. With the guard, misses need no cache.
    @BloomGuarded
    @Cacheable(cacheNames = "products", unless = "#result == null and !@catalogue.cachesMisses()")
    Optional<Product> findBySku(String sku);

    @BloomGuarded
    List<Product> findBySkuIn(Collection<String> skus);

    @CacheEvict(cacheNames = "products", key = "#product.sku")
    Product save(Product product);
}
