package dev.bloomguard.benchmarks.jpa;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import org.jspecify.annotations.Nullable;

/** An entity whose key no update can write. */
@Entity
class Stock {

    @Id
    @GeneratedValue
    @Nullable
    Long id;

    @Column(updatable = false)
    String sku = "";

    long amount;
}
