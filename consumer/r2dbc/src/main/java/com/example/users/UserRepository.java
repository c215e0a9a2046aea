package com.example.users;

import dev.bloomguard.spring.BloomGuarded;
import org.springframework.data.r2dbc.repository.R2dbcRepository;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

public interface UserRepository extends R2dbcRepository<User, Long> {

    @Override
    @BloomGuarded("users")
    Mono<User> findById(Long id);

    @Override
    @BloomGuarded("users")
    Flux<User> findAllById(Iterable<Long> ids);
}
