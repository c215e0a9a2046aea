package com.example.users;

import dev.bloomguard.spring.BloomGuarded;
import org.springframework.data.r2dbc.repository.R2dbcRepository;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

interface MoreUsers extends R2dbcRepository<User, Long> {
    @Override
    @BloomGuarded
    Flux<User> findAllById(Iterable<Long> ids);

    @BloomGuarded
    Mono<Boolean> existsByName(String name);
}
