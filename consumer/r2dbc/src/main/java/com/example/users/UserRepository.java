package com.example.users;

import dev.bloomguard.spring.BloomGuarded;
import org.springframework.data.r2dbc.repository.R2dbcRepository;
import reactor.core.publisher.Mono;

public interface UserRepository extends R2dbcRepository<User, Long> {
    @Override
    @BloomGuarded
    Mono<User> findById(Long id);
}
