package com.example.links;

import java.util.Optional;
import org.springframework.stereotype.Service;

@Service
public class Links {
    private final LinkRepository repository;

    Links(LinkRepository repository) {
        this.repository = repository;
    }

    public Optional<String> urlOf(String code) {
        return repository.findByCode(code).map(Link::url);
    }

    public void add(String code, String url) {
        repository.save(new Link(null, code, url));
    }
}
