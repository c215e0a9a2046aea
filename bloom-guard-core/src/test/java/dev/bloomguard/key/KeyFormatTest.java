package dev.bloomguard.key;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.CharBuffer;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeyFormatTest {

    private static final KeyFormat EXACT = KeyFormat.exact();
    private static final String UUID_TEXT = "123e4567-e89b-42d3-a456-426614174000";

    private record Seat(String row, int number) {}

    private record UserId(long value) {}

    @Test
    void hashesAreThoseThatUsersHaveStored() {
        assertThat(Stream.of(
                                42L,
                                "Zoë",
                                UUID.fromString(UUID_TEXT),
                                new byte[] {1, 2},
                                new BigDecimal("1.50"),
                                List.of("a", 1))
                        .map(key -> Long.toHexString(EXACT.hash(key))))
                .containsExactly(
                        "67572691c5abfc9c",
                        "becd4a4e5df2800f",
                        "1308d8bdc336ac53",
                        "889f3b1eab97ec96",
                        "13f6511e9071a11c",
                        "7bbc3faa2108868e");
    }

    @Test
    void exactKeyIsItsText() {
        assertOneKey(EXACT, 42L, 42, (short) 42, (byte) 42, "42", CharBuffer.wrap("42"), BigInteger.valueOf(42), 42.0);
        assertOneKey(EXACT, new BigDecimal("42.0"), new BigDecimal("4.2E+1"), new UserId(42), List.of(42), 42);
        assertOneKey(EXACT, Long.MIN_VALUE, Long.toString(Long.MIN_VALUE));
        assertOneKey(EXACT, BigInteger.TWO.pow(63), "9223372036854775808");
        assertOneKey(EXACT, 0, "0", new BigDecimal("0.00"), -0.0);
        assertOneKey(EXACT, DayOfWeek.MONDAY, "MONDAY");
        assertOneKey(EXACT, URI.create("https://example.com/a"), "https://example.com/a");
        assertOneKey(EXACT, new Seat("A", 7), List.of("A", 7L), new Object[] {'A', "7"});

        Random random = new Random(1);
        for (int i = 0; i < 10_000; i++) {
            long number = random.nextLong() >> random.nextInt(64);
            assertOneKey(EXACT, number, Long.toString(number));
            assertThat(EXACT.hashLong(number)).isEqualTo(EXACT.hash(number));
            UUID uuid = new UUID(random.nextLong(), random.nextLong());
            assertOneKey(EXACT, uuid, uuid.toString());
        }
    }

    @Test
    void exactKeepsDifferentTextsApart() {
        assertThat(Stream.of(
                                "",
                                "-",
                                "0",
                                "-0",
                                "42",
                                "042",
                                "+42",
                                "42 ",
                                "-42",
                                "9223372036854775808",
                                "-9223372036854775808",
                                "18446744073709551658",
                                UUID_TEXT,
                                UUID_TEXT.toUpperCase(Locale.ROOT),
                                UUID_TEXT.replace('1', 'ı'),
                                List.of("ab", "c"),
                                List.of("a", "bc"),
                                List.of("c", "ab"),
                                Arrays.asList("ab", null))
                        .map(EXACT::hash))
                .doesNotHaveDuplicates()
                .doesNotContain(CANNOT_TELL);
    }

    @Test
    void exactCannotTellAnObjectWithNoStableForm() {
        List<Object> endless = new ArrayList<>();
        endless.add(endless);
        assertCannotTell(
                EXACT,
                null,
                new Object(),
                Instant.EPOCH,
                Set.of(1, 2),
                List.of(),
                List.of(1, new Object()),
                endless,
                0.1,
                Double.NaN,
                1e18,
                new BigDecimal("1e999999999"));
    }

    @Test
    void numberIsItsValue() {
        assertOneKey(KeyFormat.number(), 42L, 42, "42", "042", "+42", "42.00", new BigDecimal("42.0"), 42f);
        assertOneKey(KeyFormat.number(), new BigDecimal("-1.50"), "-1.5");
        assertCannotTell(
                KeyFormat.number(),
                null,
                "42abc",
                " 42",
                "",
                "4e1",
                "٤٢",
                "42.0000000000000000001",
                true,
                DayOfWeek.MONDAY);
    }

    @Test
    void uuidIsItsValue() {
        String dashless = UUID_TEXT.replace("-", "");
        assertOneKey(
                KeyFormat.uuid(),
                UUID.fromString(UUID_TEXT),
                UUID_TEXT,
                UUID_TEXT.toUpperCase(Locale.ROOT),
                dashless,
                HexFormat.of().parseHex(dashless));
        assertCannotTell(
                KeyFormat.uuid(),
                null,
                42,
                "1-1-1-1-1",
                "{" + UUID_TEXT + "}",
                UUID_TEXT.replace('e', 'g'),
                new byte[15]);
    }

    @Test
    void compositeAppliesAFormatToEachPart() {
        KeyFormat seats = KeyFormat.composite(List.of(EXACT, KeyFormat.number()));
        assertOneKey(seats, new Seat("A", 7), List.of("A", "007"));
        assertThat(seats.hash(new Seat("A", 8))).isNotEqualTo(seats.hash(new Seat("A", 7)));
        assertCannotTell(seats, "A", List.of("A"), List.of("A", "seven"), Arrays.asList(null, 7));
    }

    private static void assertOneKey(KeyFormat format, Object... forms) {
        assertThat(Arrays.stream(forms).map(format::hash).distinct()).hasSize(1).doesNotContain(CANNOT_TELL);
    }

    private static void assertCannotTell(KeyFormat format, Object... keys) {
        assertThat(Arrays.stream(keys).map(format::hash)).containsOnly(CANNOT_TELL);
    }
}
