package com.example.orders;

import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import java.util.Optional;
import org.bson.types.ObjectId;
import org.springframework.data.mongodb.repository.MongoRepository;

public interface OrderRepository extends MongoRepository<Order, String> {

    @Override
    @BloomGuarded("orders")
    Optional<Order> findById(String id);

    @Override
    @BloomGuarded("orders")
    List<Order> findAllById(Iterable<String> ids);

    @BloomGuarded("orders")
    Optional<Order> findOrderById(ObjectId id);
}
