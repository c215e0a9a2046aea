package com.example.users;

import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.key.KeyFormat;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.stereotype.Component;

@Component
class UserIds implements QueryableKeySource {

    private final DatabaseClient primary;

    UserIds(DatabaseClient primary) {
        this.primary = primary;
    }

    @Override
    public KeyFormat keyFormat() {
        return KeyFormat.number();
    }

    @Override
    public void forEach(Consumer<Object> sink) {
        // Closing the stream frees the connection if the guard stops the scan.
        try (Stream<Long> ids =
                primary.sql("select id from users").mapValue(Long.class).all().toStream()) {
            ids.forEach(sink);
        }
    }

    @Override
    public boolean[] exist(List<Object> keys) {
        Long[] ids = keys.stream().map(key -> Long.valueOf(key.toString())).toArray(Long[]::new);
        Set<Long> found = primary.sql("select id from users where id = any(:ids)")
                .bind("ids", ids)
                .mapValue(Long.class)
                .all()
                .collect(Collectors.toSet())
                .block(Duration.ofSeconds(1));
        boolean[] exist = new boolean[ids.length];
        for (int i = 0; i < exist.length; i++) {
            exist[i] = found.contains(ids[i]);
        }
        return exist;
    }
}
