package dev.bloomguard.compatibility;

import static dev.bloomguard.compatibility.Version.CURRENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.key.KeyFormat;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class KeyHashTest {

    record Account(long tenant, String name) {}

    @ParameterizedTest
    @MethodSource(Release.ALL)
    void everyKeyThatTheReleaseInterpretsKeepsItsHashAndItsFormatId(Release release) throws Exception {
        Map<String, Long> released = release.call(KeyHashTest::hashes);

        assertThat(released).hasSizeGreaterThan(keys().size());
        assertThat(CURRENT.call(KeyHashTest::hashes)).containsAllEntriesOf(released);
    }

    private static Map<String, Long> hashes() {
        Map<String, Long> hashes = new TreeMap<>();
        List<Object> keys = keys();
        for (KeyFormat format : List.of(
                KeyFormat.exact(),
                KeyFormat.number(),
                KeyFormat.uuid(),
                KeyFormat.composite(List.of(KeyFormat.number(), KeyFormat.exact())))) {
            for (int i = 0; i < keys.size(); i++) {
                Object key = keys.get(i);
                String place = "%s, key %d (%s)"
                        .formatted(format.id(), i, key.getClass().getSimpleName());
                hashes.put(place, format.hash(key));
                if (key instanceof Long number) {
                    hashes.put(place + " without the box", format.hashLong(number));
                }
            }
        }
        hashes.values().removeIf(hash -> hash == KeyFormat.CANNOT_TELL);
        return hashes;
    }

    private static List<Object> keys() {
        UUID uuid = UUID.fromString("0f8fad5b-d9cb-469f-a165-70867728950e");
        String digits = uuid.toString().replace("-", "");
        List<Object> keys = new ArrayList<>();
        keys.addAll(List.<Object>of(0L, -1L, 42L, Long.MIN_VALUE, Long.MAX_VALUE, 42, (short) 42, (byte) 42, 1.5));
        keys.addAll(List.<Object>of(BigInteger.TEN.pow(30), new BigDecimal("42.00"), new BigDecimal("-0.125")));
        keys.addAll(List.of("42", "042", "-7", "42.50", "Straße", "日本語", "😀", "padded "));
        keys.addAll(List.<Object>of(uuid, uuid.toString(), digits, digits.toUpperCase(Locale.ROOT)));
        keys.addAll(List.<Object>of(HexFormat.of().parseHex(digits), new byte[] {0, -1, 7}, 'c', true));
        keys.addAll(List.<Object>of(DayOfWeek.MONDAY, LocalDate.of(2024, 2, 29), URI.create("urn:isbn:1")));
        keys.addAll(List.<Object>of(new Account(7, "ann"), List.of("7", "ann"), new Object[] {7, "ann"}, List.of(7)));
        // The hash function takes different paths for different lengths.
        for (int length : new int[] {0, 1, 3, 4, 8, 9, 16, 17, 128, 129, 240, 241, 5_000}) {
            keys.add("k".repeat(length));
        }
        return keys;
    }
}
