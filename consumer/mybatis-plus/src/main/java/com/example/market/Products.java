package com.example.market;

import dev.bloomguard.spring.BloomGuarded;
import java.io.Serializable;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

@Service
public class Products extends BaseService<ProductMapper, Product> {

    @Override
    @BloomGuarded
    @Cacheable("products")
    public Product getById(Serializable id) {
        return super.getById(id);
    }

    public void launch(String name) {
        save(new Product(null, name));
    }
}
