package dev.bloomguard.filter;

import static dev.bloomguard.filter.LocalFilterContract.allocatedBytes;
import static dev.bloomguard.filter.LocalFilterContract.range;
import static dev.bloomguard.filter.LocalFilterContract.saved;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.filter.internal.Layout;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class SavedFilterTest {

    private static final List<Object> KEYS = List.of(42, "Zoë", "https://example.com/");

    private static final String FIXED =
            "424c4f4f4d4752440100000000000000000a3f50624dd2f1a9fc000000000000000001c9994dfc00"
                    + "00000000000003030000000000000001905127ac0000000080000910000000000400048200000000"
                    + "45004000000200000004050000000000000800000000080000000000000800000000000000000400"
                    + "00000000000001010002800000000000800020420000040100000001000008100020002098516a15";

    private static final String SCALABLE =
            "424c4f4f4d475244010100000000000000013f847ae147ae147b000000000000000302e6b42a4e00"
                    + "00000000000001020000000000000002be1306360000000020000200000000001000200000000108"
                    + "000000000000000800000040e3df8b5900000000000000010300000000000000039163e515000008"
                    + "4000000942000180080000080200100108410000000002400000408808fd5edd9a";

    @Test
    void theBytesAreThoseThatUsersHaveSaved() throws IOException {
        LocalBloomFilter fixed = new FixedFilter(10, 0.001, new Blocks(new Layout(3, 3), 1));
        fixed.addAll(KEYS);
        Blocks first = new Blocks(new Layout(1, 2), 2);
        LocalBloomFilter scalable =
                new ScalableFilter(new Layers(1, 0.01, 1, List.of(first, new Blocks(new Layout(1, 3), 3))));
        new FixedFilter(1, 0.01, first).add(KEYS.get(0));
        scalable.addAll(KEYS);

        assertThat(HexFormat.of().formatHex(saved(fixed))).isEqualTo(FIXED);
        assertThat(HexFormat.of().formatHex(saved(scalable))).isEqualTo(SCALABLE);
    }

    @Test
    void whatUsersHaveSavedStillLoads() throws IOException {
        for (String hex : List.of(FIXED, SCALABLE)) {
            BloomFilter filter = read(HexFormat.of().parseHex(hex));

            assertThat(filter.mightContainAll(KEYS)).containsOnly(true);
            assertThat(filter.mightContain("Zoe")).isFalse();
            assertThat(filter.info().estimatedKeys()).isEqualTo(3);
        }
    }

    @Test
    void aCutAtAnyByteIsNoticed() throws IOException {
        byte[] whole = grown();
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatIOException().isThrownBy(() -> read(cut)).withMessageContaining("truncated");
        }
    }

    @Test
    void aChangeToAnyByteIsNoticed() throws IOException {
        byte[] whole = grown();
        for (int at = 0; at < whole.length; at++) {
            byte[] changed = whole.clone();
            changed[at] ^= (byte) (1 << (at % 8));
            String cause = at < 8 ? "not a saved filter" : at == 8 ? "format version 0" : "damaged";
            assertThatIOException().isThrownBy(() -> read(changed)).withMessageContaining(cause);
        }
    }

    @Test
    void aForeignFileIsRefused() {
        assertThatIOException()
                .isThrownBy(() -> read("id,name\n1,Zoë\n".getBytes(UTF_8)))
                .withMessageContaining("not a saved filter");
    }

    @Test
    void theStartOfALargeFilterIsRefusedWithoutItsMemory() throws IOException {
        byte[] start = Arrays.copyOf(saved(BloomFilter.fixed(20_000_000, 0.001)), 1 << 20);

        long before = allocatedBytes();
        assertThatIOException().isThrownBy(() -> read(start)).withMessageContaining("truncated");

        assertThat(allocatedBytes() - before).as("of a filter of 35 MiB").isLessThan(8 << 20);
    }

    private static byte[] grown() throws IOException {
        LocalBloomFilter filter = BloomFilter.scalable(10, 0.01);
        filter.addAll(range(0, 50));
        return saved(filter);
    }

    private static LocalBloomFilter read(byte[] bytes) throws IOException {
        return BloomFilter.readFrom(new ByteArrayInputStream(bytes));
    }
}
