package com.example.bank;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;
import org.springframework.transaction.annotation.Transactional;

@Repository
public class Accounts {

    private final JdbcClient current;
    private final JdbcClient archive;
    private final AtomicInteger queries = new AtomicInteger();

    Accounts(DataSource current, @Qualifier("archive") DataSource archive) {
        this.current = JdbcClient.create(current);
        this.archive = JdbcClient.create(archive);
    }

    @BloomGuarded("accounts")
    public Optional<String> owner(long id) {
        return query(current, id);
    }

    @BloomGuarded("archived")
    public Optional<String> formerOwner(long id) {
        return query(archive, id);
    }

    @Transactional
    @BloomAdd(value = "accounts", key = "#id")
    public void open(long id, String owner) {
        current.sql("insert into account values (?, ?)").params(id, owner).update();
    }

    public int queries() {
        return queries.get();
    }

    private Optional<String> query(JdbcClient database, long id) {
        queries.incrementAndGet();
        return database.sql("select owner from account where id = ?")
                .param(id)
                .query(String.class)
                .optional();
    }
}
