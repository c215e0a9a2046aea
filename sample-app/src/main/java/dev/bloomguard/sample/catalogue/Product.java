package dev.bloomguard.sample.catalogue;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.math.BigDecimal;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A product. It never changes, so that threads can share it through the cache. */
@Entity
public class Product {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private @Nullable Long id;

    private String sku;
    private String name;
    private BigDecimal price;

    @SuppressWarnings("NullAway.Init") // Hibernate sets the fields.
    protected Product() {}

    public Product(String sku, String name, BigDecimal price) {
        this.sku = normalSku(sku);
        this.name = name.strip();
        this.price = price.setScale(2);
    }

    /** People paste a SKU with spaces around it, and type it in either case. */
    public static String normalSku(String typed) {
        return typed.strip().toUpperCase(Locale.ROOT);
    }

    public String getSku() {
        return sku;
    }

    public String getName() {
        return name;
    }

    public BigDecimal getPrice() {
        return price;
    }
}
