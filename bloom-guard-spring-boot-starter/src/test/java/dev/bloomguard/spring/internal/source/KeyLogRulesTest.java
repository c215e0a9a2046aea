package dev.bloomguard.spring.internal.source;

import static dev.bloomguard.spring.internal.source.LoggedGuards.awaitLog;
import static dev.bloomguard.spring.internal.source.LoggedGuards.eventually;
import static dev.bloomguard.spring.internal.source.LoggedGuards.inParallel;
import static dev.bloomguard.spring.internal.source.LoggedGuards.onEach;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Concurrent writers look up each row right after its commit, and then each hazard that the design knows is forced once. The same
 * run is repeated with one rule taken out, by rewriting the statements that the guard sends, and must then lose a row.
 */
class KeyLogRulesTest {
    private static final long SEED = 20_270_102;

    private enum Rule {
        RUNNING_TRANSACTIONS(Driver.POSTGRESQL, "xid = any", "false and xid = any", "long"),
        CATALOG_IN_EACH_READ(Driver.POSTGRESQL, "hashtextextended\\(cast\\(xmin as text\\), 0\\)", "0", "trigger off"),
        WATERMARK(Driver.POSTGRESQL, "cast\\(watermark as text\\)", "'0'", "trimmed"),
        FIRST_ROW(Driver.POSTGRESQL, "\\|\\| l.source", "", "emptied"),
        UNCOMMITTED_ROWS(
                Driver.MARIADB,
                "@@tx_isolation from bloom_guard_log",
                "'READ-UNCOMMITTED' from bloom_guard_log",
                "long"),
        GAPS(Driver.MARIADB, "id between \\d+ and \\d+ or ", "", "late id"),
        REPLAY_BEFORE_A_SCAN(Driver.MARIADB, "and parts is not null", "and 1 = 0", "long"),
        ID_WATERMARK(Driver.MARIADB, "parts, watermark,", "parts, 0,", "trimmed"),
        FIRST_ID(Driver.MARIADB, "concat_ws\\(' ', source,", "concat_ws(' ',", "emptied");

        final Driver server;
        final String pattern;
        final String replacement;
        final String lostRow;

        Rule(Driver server, String pattern, String replacement, String lostRow) {
            this.server = server;
            this.pattern = pattern;
            this.replacement = replacement;
            this.lostRow = lostRow;
        }
    }

    @Test
    void noRowIsRejectedAfterItsCommit() {
        onEach(
                LoggedGuards.SERVERS,
                db -> assertThat(new Run(db, sql -> sql).lostRows(400)).isEmpty());
    }

    @Test
    void withoutAnyOneRuleARowIsRejected() {
        inParallel(Stream.of(Rule.values())
                .map(rule -> () -> onEach(List.of(rule.server), db -> {
                    db.mayReadUncommitted = rule != Rule.UNCOMMITTED_ROWS;
                    assertThat(new Run(db, sql -> sql.replaceAll(rule.pattern, rule.replacement)).lostRows(5))
                            .as(rule.name())
                            .contains(rule.lostRow);
                })));
    }

    private static final class Run {
        private final LoggedGuards db;
        private final BloomGuard guard;
        private final UnaryOperator<String> rewrite;
        private final Queue<String> lost = new ConcurrentLinkedQueue<>();

        Run(LoggedGuards db, UnaryOperator<String> rewrite) {
            this.db = db;
            this.rewrite = rewrite;
            db.onSelect = rewrite;
            guard = db.items();
        }

        List<String> lostRows(int transactionsOfAWriter) {
            inParallel(IntStream.range(0, 4).mapToObj(writer -> () -> write(writer, transactionsOfAWriter)));
            keepATransactionOpenAcrossTwoRebuilds();
            if (db.postgres) {
                whilePaused(
                        "trigger off",
                        "alter table item disable trigger all",
                        "insert into item (code) values ('trigger off')",
                        "do $$ declare t text; begin for t in select tgname from pg_trigger where tgrelid = 'item'::regclass loop"
                                + " execute 'alter table item enable always trigger ' || t; end loop; end $$");
            } else {
                drawAnIdAndInsertItLate();
            }
            whilePaused(
                    "trimmed",
                    "insert into item (code) values ('trimmed')",
                    "insert into bloom_guard_log (source) values ('mark')",
                    db.postgres
                            ? "update bloom_guard_log_state set watermark = pg_current_xact_id()"
                            : "update bloom_guard_log set watermark = last_insert_id() where id = -1",
                    "delete from bloom_guard_log where parts is not null");
            // Another instance writes the first row anew.
            whilePaused(
                    "emptied",
                    "insert into item (code) values ('emptied')",
                    "delete from bloom_guard_log",
                    db.postgres
                            ? "insert into bloom_guard_log values ('0', 0, 'another')"
                            : "insert into bloom_guard_log values (-1, 'another', null, 0, 0, 0)");
            return List.copyOf(lost);
        }

        private void write(int writer, int transactions) {
            Random random = new Random(SEED + writer);
            try (Console console = new Console(db.console.database)) {
                for (int i = 0; i < transactions; i++) {
                    String code = writer + "-" + i;
                    String insert = "insert into item (code) values ('" + code + "')";
                    console.run("begin");
                    switch (random.nextInt(5)) {
                        case 0 -> console.run(insert, "rollback", "begin", insert);
                        case 1 -> console.run("savepoint s", insert, "rollback to savepoint s", "savepoint t", insert);
                        case 2 ->
                            console.run(
                                    "insert into item (code) select '" + code + "' union all select '" + code + "+'");
                        case 3 ->
                            console.run(
                                    insert.replace("')", "?')"),
                                    "update item set code = '" + code + "' where code = '" + code + "?'");
                        default -> console.run(insert);
                    }
                    if (random.nextBoolean()) {
                        var unused = guard.mightExist("absent-" + code);
                    }
                    console.run("commit");
                    lookUp(code);
                }
            }
        }

        private void keepATransactionOpenAcrossTwoRebuilds() {
            try (Console open = new Console(db.console.database)) {
                open.run("begin", "insert into item (code) values ('long')");
                db.insert("later");
                awaitLog(guard, "absent");
                long gapIsOld = System.nanoTime() + LoggedGuards.OVERLAP.toNanos();
                guard.rebuild().join();
                eventually().until(() -> System.nanoTime() > gapIsOld);
                awaitLog(guard, "absent");
                guard.rebuild().join();
                open.run("commit");
            }
            lookUp("long");
        }

        /** A writer that has drawn its id is overtaken by the next before it inserts its row. */
        private void drawAnIdAndInsertItLate() {
            awaitLog(guard, "absent");
            db.console.run("insert into bloom_guard_log (source) values ('mark')", "set @drawn = last_insert_id() + 1");
            db.console.run("insert into bloom_guard_log (id, source) values (@drawn + 1, 'mark')");
            var unused = guard.mightExist("absent");
            db.console.run("set insert_id = @drawn", "insert into item (code) values ('late id')");
            lookUp("late id");
        }

        /** The guard gets no read of the log through until the statements have run. */
        private void whilePaused(String row, String... statements) {
            awaitLog(guard, "absent");
            db.onSelect = sql -> {
                synchronized (this) {
                    return rewrite.apply(sql);
                }
            };
            synchronized (this) {
                db.console.run(statements);
            }
            lookUp(row);
        }

        /** A guard that is confirming at first must know the row when it is back on the log, too. */
        private void lookUp(String code) {
            boolean found = guard.mightExist(code);
            if (!Character.isDigit(code.charAt(0))) {
                awaitLog(guard, "absent");
            }
            if (!found || !guard.mightExist(code)) {
                lost.add(code);
            }
        }
    }
}
