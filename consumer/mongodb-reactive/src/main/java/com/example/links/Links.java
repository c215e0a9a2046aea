package com.example.links;

import dev.bloomguard.spring.BloomGuarded;
import org.springframework.data.mongodb.repository.ReactiveMongoRepository;
import reactor.core.publisher.Mono;

public interface Links extends ReactiveMongoRepository<Link, String> {
    @BloomGuarded
    Mono<Link> findByCode(String code);
}
