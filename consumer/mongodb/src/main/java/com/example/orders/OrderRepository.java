package com.example.orders;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.springframework.data.mongodb.repository.MongoRepository;

public interface OrderRepository extends MongoRepository<Order, String> {
    @Override
    @BloomGuarded
    Optional<Order> findById(String id);
}
