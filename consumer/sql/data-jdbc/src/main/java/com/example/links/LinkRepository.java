package com.example.links;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.springframework.data.repository.CrudRepository;

public interface LinkRepository extends CrudRepository<Link, Long> {
    @BloomGuarded
    Optional<Link> findByCode(String code);
}
