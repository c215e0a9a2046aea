package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;

class KeysTest {

    private final TestApp.Rows rows = new TestApp.Rows(1L, 2L, 3L, List.of("acme", 7L));
    private final ConfigurableApplicationContext app = TestApp.of()
            .users(rows)
            .bean("lookups", Lookups.class, () -> new Lookups(rows))
            .start();
    private final Lookups lookups = app.getBean(Lookups.class);
    private final BloomGuard guard = app.getBean(BloomGuards.class).get("users");

    record Request(long id, Request parent, List<Long> ids) {}

    static class Box<T> {
        private final T content;

        Box(T content) {
            this.content = content;
        }

        public T getContent() {
            return content;
        }
    }

    /** A method that is called says so, or returns the keys that it was given. */
    static class Lookups {

        private final TestApp.Rows rows;

        Lookups(TestApp.Rows rows) {
            this.rows = rows;
        }

        @BloomGuarded(value = "users", key = "#request.id")
        public boolean byPath(String other, Request request) {
            return true;
        }

        @BloomGuarded(value = "users", key = " #p0.content.parent?.id ")
        public boolean byLongPath(Box<Request> box) {
            return true;
        }

        @BloomGuarded(value = "users", key = "#any.id")
        public boolean byActualType(Object any) {
            return true;
        }

        @BloomGuarded(value = "users", key = "T(Long).valueOf(#text.trim())")
        public boolean bySpel(String text) {
            return true;
        }

        @BloomGuarded(value = "users", key = "{#tenant, #id}")
        public boolean byParts(String tenant, long id) {
            return true;
        }

        @BloomGuarded(value = "users", key = "{#tenant.content, #request.parent?.id}")
        public boolean byPathsOfParts(Box<String> tenant, Request request) {
            return true;
        }

        @BloomGuarded(value = "users", key = "{'acme', #id}")
        public boolean byConstantPart(long id) {
            return true;
        }

        @BloomGuarded(value = "users", key = "#request.ids")
        public List<Long> inRequest(Request request) {
            return request.ids();
        }

        @BloomGuarded("users")
        public List<Long> inList(List<Long> ids) {
            return ids == null ? null : new ArrayList<>(ids);
        }

        @BloomGuarded("users")
        public Set<Long> inSet(Set<Long> ids) {
            return ids;
        }

        @BloomGuarded("users")
        public SortedSet<Long> inSorted(SortedSet<Long> ids) {
            return ids;
        }

        @BloomGuarded("users")
        public long[] inArray(long... ids) {
            return ids;
        }

        @BloomGuarded("users")
        public Iterable<Long> inIterable(Iterable<Long> ids) {
            return ids;
        }

        @BloomGuarded("users")
        public String describe(Collection<Long> ids) {
            return ids.toString();
        }

        @BloomGuarded("users")
        public boolean allExist(List<Long> ids) {
            return rows.keys.containsAll(ids);
        }

        @BloomGuarded("users")
        public List<Long> existing(List<Long> ids) {
            return ids.stream().filter(rows.keys::contains).toList();
        }

        @BloomGuarded("users")
        public Map<Long, Boolean> existence(List<Long> ids) {
            Map<Long, Boolean> answers = new HashMap<>();
            ids.forEach(id -> answers.put(id, rows.keys.contains(id)));
            return answers;
        }
    }

    @AfterEach
    void stop() {
        app.close();
    }

    private static Request request(long id) {
        return new Request(id, null, List.of());
    }

    @Test
    void expressionsPickTheKey() {
        for (long id : new long[] {1, 9}) {
            assertThat(List.of(
                            lookups.byPath("2", request(id)),
                            lookups.byLongPath(new Box<>(new Request(2, request(id), List.of()))),
                            lookups.byActualType(request(id)),
                            lookups.bySpel(" " + id)))
                    .containsOnly(id == 1);
        }
        assertThat(lookups.byParts("acme", 7)).isTrue();
        assertThat(lookups.byParts("acme", 1)).isFalse();
        for (long id : new long[] {7, 1}) {
            assertThat(lookups.byPathsOfParts(new Box<>("acme"), new Request(0, request(id), List.of())))
                    .isEqualTo(id == 7);
            assertThat(lookups.byConstantPart(id)).isEqualTo(id == 7);
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void keyThatCannotBeHadPassesAndStaysOutOfTheLog(CapturedOutput log) {
        assertThat(lookups.byPath("", null)).isTrue();
        assertThat(lookups.byLongPath(new Box<>(request(9)))).isTrue();
        assertThat(lookups.byActualType("no id")).isTrue();
        assertThat(lookups.bySpel("secret")).isTrue();
        assertThat(lookups.bySpel("secret")).isTrue();

        assertThat(guard.status().open()).isEqualTo(5);
        assertThat(log.getAll()).containsOnlyOnce("Lookups.bySpel(String)").doesNotContain("secret");
    }

    @Test
    void methodGetsOnlyTheKeysThatMayExistInTheirOrder() {
        SortedSet<Long> descending = new TreeSet<>(Comparator.<Long>reverseOrder());
        descending.addAll(List.of(1L, 9L, 3L));
        Iterator<Long> keys = List.of(3L, 9L, 1L).iterator();
        Iterable<Long> readableOnce = () -> keys;

        assertThat(lookups.inList(Arrays.asList(3L, 9L, null, 1L, 3L))).containsExactly(3L, null, 1L, 3L);
        assertThat(lookups.inSet(new LinkedHashSet<>(List.of(3L, 9L, 1L)))).containsExactly(3L, 1L);
        assertThat(lookups.inSorted(descending)).containsExactly(3L, 1L);
        assertThat(lookups.inArray(3, 9, 1)).containsExactly(3, 1);
        assertThat(lookups.inIterable(readableOnce)).containsExactly(3L, 1L);
        assertThat(descending).hasSize(3);
    }

    @Test
    void methodIsNotCalledWhenNoKeyIsLeft() {
        assertThat(lookups.describe(List.of(8L, 9L))).isNull();
        assertThat(lookups.describe(List.of())).isEqualTo("[]");
        assertThat(lookups.inList(null)).isNull();
    }

    @Test
    void keysThatCannotBeLeftOutPassTogether() {
        assertThat(lookups.inRequest(new Request(0, null, List.of(9L, 1L)))).containsExactly(9L, 1L);
        assertThat(lookups.inRequest(new Request(0, null, List.of(9L, 8L)))).isEmpty();
        assertThat(lookups.allExist(List.of(1L, 9L))).isFalse();
        assertThat(lookups.allExist(List.of(1L, 2L))).isTrue();
    }

    @Test
    void batchIsHeldAgainstTheFilterOnlyWhenItProvesARow() {
        guard.mode(GuardMode.SHADOW);
        rows.keys.addAll(List.of(20L, 21L));

        assertThat(lookups.existing(List.of(1L, 8L))).containsExactly(1L);
        assertThat(lookups.existence(List.of(1L, 9L))).containsEntry(9L, false);
        assertThat(lookups.existence(List.of(10L, 11L))).containsEntry(10L, false);
        assertThat(lookups.existing(List.of(20L))).containsExactly(20L);
        assertThat(lookups.existence(List.of(1L, 12L, 21L))).containsEntry(21L, true);

        // TableFacts are judged in order, so by now a false one would have been counted.
        await().until(() -> guard.status().wrongRejections() >= 2 && lookupsKnow(21));
        assertThat(guard.status().wrongRejections()).isEqualTo(2);
    }

    private boolean lookupsKnow(long id) {
        long passed = guard.status().passed();
        guard.mightExist(id);
        return guard.status().passed() > passed;
    }
}
