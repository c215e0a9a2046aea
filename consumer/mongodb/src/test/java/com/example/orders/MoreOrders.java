package com.example.orders;

import dev.bloomguard.spring.BloomGuarded;
import java.util.List;
import java.util.Optional;
import org.bson.types.ObjectId;
import org.springframework.data.mongodb.repository.MongoRepository;

/** The same guard, under other spellings of its key. */
interface MoreOrders extends MongoRepository<Order, String> {
    @Override
    @BloomGuarded
    List<Order> findAllById(Iterable<String> ids);

    @BloomGuarded
    Optional<Order> findOrderById(ObjectId id);
}
