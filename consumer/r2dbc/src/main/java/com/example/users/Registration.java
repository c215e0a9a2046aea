package com.example.users;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

@Service
public class Registration {

    private final UserRepository users;

    Registration(UserRepository users) {
        this.users = users;
    }

    /** Reads the new row back before it is committed. */
    @Transactional
    public Mono<User> register(String name) {
        return users.save(new User(null, name)).flatMap(saved -> users.findById(saved.id()));
    }
}
