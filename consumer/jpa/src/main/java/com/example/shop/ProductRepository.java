package com.example.shop;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.springframework.data.jpa.repository.JpaRepository;

public interface ProductRepository extends JpaRepository<Product, Long> {

    @BloomGuarded
    Optional<Product> findBySku(String sku);
}
