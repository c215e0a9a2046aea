package dev.bloomguard.sample.filters;

import dev.bloomguard.filter.BloomFilter;
import java.util.Locale;
import org.springframework.context.annotation.Lazy;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

/** Answers "is this user name free?" at each keystroke. Only a "maybe taken" costs a query. */
@Service
@Lazy
class UserNames {
    private final JdbcClient jdbc;
    private final BloomFilter taken;

    UserNames(JdbcClient jdbc, Filters filters) {
        this.jdbc = jdbc;
        this.taken = filters.open("user-names");
        taken.addAll(jdbc.sql("select name from account").query(String.class).list());
    }

    boolean isFree(String typed) {
        String name = normal(typed);
        return !taken.mightContain(name)
                || jdbc.sql("select not exists (select 1 from account where name = ?)")
                        .param(name)
                        .query(Boolean.class)
                        .single();
    }

    /** Returns false if the name is taken. The primary key decides that, never the filter. */
    boolean register(String typed) {
        String name = normal(typed);
        // The filter first: if the insert then fails, the name costs a query but is still free.
        taken.add(name);
        try {
            jdbc.sql("insert into account (name) values (?)").param(name).update();
            return true;
        } catch (DuplicateKeyException e) {
            return false;
        }
    }

    private static String normal(String typed) {
        return typed.strip().toLowerCase(Locale.ROOT);
    }
}
