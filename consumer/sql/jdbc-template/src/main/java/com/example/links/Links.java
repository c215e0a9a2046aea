package com.example.links;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;

@Service
public class Links {
    private final JdbcTemplate jdbc;

    Links(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @BloomGuarded(table = "link", column = "code")
    public Optional<String> urlOf(String code) {
        return jdbc.queryForList("select url from link where code = ?", String.class, code).stream()
                .findFirst();
    }

    public void add(String code, String url) {
        jdbc.update("insert into link (code, url) values (?, ?)", code, url);
    }
}
