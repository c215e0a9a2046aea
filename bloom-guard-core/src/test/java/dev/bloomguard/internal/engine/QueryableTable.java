package dev.bloomguard.internal.engine;

import dev.bloomguard.QueryableKeySource;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** A source that can be asked about keys. It holds the keys 0 to 99 at first, and notes every statement. */
class QueryableTable implements QueryableKeySource {

    final Set<Object> rows = ConcurrentHashMap.newKeySet();
    final List<List<Object>> statements = new CopyOnWriteArrayList<>();

    /** Runs in each statement, after its snapshot. */
    volatile Consumer<List<Object>> inStatement = keys -> {};

    int scans;

    QueryableTable() {
        LongStream.range(0, 100).forEach(rows::add);
    }

    @Override
    public void forEach(Consumer<Object> sink) {
        scans++;
        rows.forEach(sink);
    }

    @Override
    public boolean[] exist(List<Object> keys) {
        statements.add(keys);
        boolean[] exist = new boolean[keys.size()];
        for (int i = 0; i < exist.length; i++) {
            exist[i] = rows.contains(keys.get(i));
        }
        inStatement.accept(keys);
        return exist;
    }
}
