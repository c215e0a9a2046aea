package com.example.links;

import static org.jooq.impl.DSL.field;
import static org.jooq.impl.DSL.table;

import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import org.jooq.DSLContext;
import org.springframework.stereotype.Service;

@Service
public class Links {
    private final DSLContext sql;

    Links(DSLContext sql) {
        this.sql = sql;
    }

    @BloomGuarded(table = "link", column = "code")
    public Optional<String> urlOf(String code) {
        return sql.select(field("url"))
                .from("link")
                .where(field("code").eq(code))
                .fetchOptional(0, String.class);
    }

    public void add(String code, String url) {
        sql.insertInto(table("link"), field("code"), field("url"))
                .values(code, url)
                .execute();
    }
}
