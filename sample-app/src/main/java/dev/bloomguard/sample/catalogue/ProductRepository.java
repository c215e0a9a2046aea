package dev.bloomguard.sample.catalogue;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.repository.Repository;

/** The products table. */
public interface ProductRepository extends Repository<Product, Long> {

    // A cached miss would hide a product that another instance adds. With the guard, misses need no cache.
    @BloomGuarded("product-sku")
    @Cacheable(cacheNames = "products", unless = "#result == null and !@catalogue.cachesMisses()")
    Optional<Product> findBySku(String sku);

    @BloomGuarded("product-sku")
    List<Product> findBySkuIn(Collection<String> skus);

    @BloomGuarded("product-sku")
    boolean existsBySku(String sku);

    @BloomAdd(value = "product-sku", key = "#product.sku")
    @CacheEvict(cacheNames = "products", key = "#product.sku")
    Product save(Product product);
}
