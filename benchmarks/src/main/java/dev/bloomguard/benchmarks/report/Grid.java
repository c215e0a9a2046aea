package dev.bloomguard.benchmarks.report;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A table whose cells are measured in any order. Rows and columns stand in the order of their first cells. */
public final class Grid {

    private final String title;
    private final List<String> columns = new ArrayList<>();
    private final Map<String, Map<String, Object>> rows = new LinkedHashMap<>();

    public Grid(String title) {
        this.title = title;
    }

    public void put(String row, String column, Object cell) {
        if (!columns.contains(column)) {
            columns.add(column);
        }
        rows.computeIfAbsent(row, name -> new HashMap<>()).put(column, cell);
    }

    public void measure(String row, String column, Callable<Object> cell) {
        put(
                row,
                column,
                Progress.attempt(title + ", " + row + ", " + column, cell).orElse(Progress.FAILED));
    }

    @Override
    public String toString() {
        Table table =
                new Table(Stream.concat(Stream.of(title), columns.stream()).toArray(String[]::new));
        rows.forEach((row, cells) ->
                table.row(Stream.concat(Stream.of(row), columns.stream().map(column -> cells.getOrDefault(column, "")))
                        .toArray()));
        return table.toString();
    }
}
