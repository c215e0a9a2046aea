package dev.bloomguard.benchmarks.writes;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** An entity whose key no update can write. */
@Entity(name = "stock")
class Stock {

    @Id
    long id;

    @Column(updatable = false)
    String sku = "";

    long amount;
}
