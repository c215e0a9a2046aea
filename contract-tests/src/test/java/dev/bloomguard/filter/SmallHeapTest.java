package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.ChildJvm;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A filter that does not fit gets the documented exception, and never an {@code OutOfMemoryError}. */
class SmallHeapTest {

    @Test
    void anIntactFileThatDoesNotFitIsRefused(@TempDir Path folder) throws IOException {
        Path overTheHeap = save(100_000_000, folder.resolve("178 MiB"));
        Path overTheRest = save(14_000_000, folder.resolve("25 MiB"));

        try (ChildJvm jvm = ChildJvm.start(
                Reader.class, List.of("-Xmx32m", "-XX:+UseSerialGC"), overTheHeap.toString(), overTheRest.toString())) {
            assertThat(jvm.awaitExit()).as("%s", jvm.lines()).isZero();
            assertThat(jvm.lines())
                    .filteredOn(line -> line.contains("raise -Xmx"))
                    .hasSize(2);
        }
    }

    private static Path save(long capacity, Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            BloomFilter.fixed(capacity, 0.001).writeTo(out);
        }
        return file;
    }

    /** Reads each file while most of the heap is taken, so that not even the first quarter of one has room. */
    static final class Reader {

        private static final byte[][] BALLAST = new byte[25 * 16][64 << 10];

        public static void main(String[] files) throws IOException {
            for (String file : files) {
                try (InputStream in = Files.newInputStream(Path.of(file))) {
                    BloomFilter.readFrom(in);
                } catch (IllegalArgumentException refused) {
                    System.out.println(refused.getMessage() + " " + BALLAST.length);
                }
            }
        }
    }
}
