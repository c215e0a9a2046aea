package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.FilterTooLargeException;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.filter.internal.Layout;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Checksum;

/**
 * The stored form of an in-memory filter. Numbers are big-endian, and each checksum is the CRC-32C of all that comes
 * before it, so that no size is believed before it is checked.
 *
 * <pre>
 * "BLOOMGRD"  version:1  scalable:1  capacity:8  errorRate:8  keys:8  layers:1  checksum:4
 * for each layer:  blocks:8  probes:1  seed:8  checksum:4  words:(32 * blocks)  checksum:4
 * </pre>
 *
 * @param capacity that of the first layer
 * @param keys the count by which a scalable filter grows; 0 for a fixed one
 */
record SavedFilter(boolean scalable, long capacity, double errorRate, long keys, List<Blocks> layers) {

    private static final long MAGIC = 0x424c4f4f4d475244L;
    private static final int VERSION = 1;
    private static final int CHUNK_BYTES = 64 << 10;

    void write(OutputStream stream) throws IOException {
        Checksum checksum = new CRC32C();
        DataOutputStream out = new DataOutputStream(new CheckedOutputStream(stream, checksum));
        out.writeLong(MAGIC);
        out.writeByte(VERSION);
        out.writeBoolean(scalable);
        out.writeLong(capacity);
        out.writeDouble(errorRate);
        out.writeLong(keys);
        out.writeByte(layers.size());
        out.writeInt((int) checksum.getValue());
        for (Blocks layer : layers) {
            out.writeLong(layer.layout().blocks());
            out.writeByte(layer.layout().probes());
            out.writeLong(layer.seed());
            out.writeInt((int) checksum.getValue());
            writeWords(layer.words(), out);
            out.writeInt((int) checksum.getValue());
        }
        out.flush();
    }

    private static void writeWords(LongBuffer words, OutputStream out) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
        for (int at = 0, count; at < words.limit(); at += count) {
            count = Math.min(CHUNK_BYTES / Long.BYTES, words.limit() - at);
            chunk.asLongBuffer().put(words.slice(at, count));
            out.write(chunk.array(), 0, count * Long.BYTES);
        }
    }

    static LocalBloomFilter read(InputStream stream) throws IOException {
        Checksum checksum = new CRC32C();
        try {
            return read(new DataInputStream(new CheckedInputStream(stream, checksum)), checksum);
        } catch (EOFException e) {
            throw new IOException("The saved filter is truncated. Restore a whole copy, or build it again.", e);
        }
    }

    private static LocalBloomFilter read(DataInputStream in, Checksum checksum) throws IOException {
        if (in.readLong() != MAGIC) {
            throw new IOException("This is not a saved filter. Read only what LocalBloomFilter.writeTo wrote.");
        }
        int version = in.readUnsignedByte();
        if (version != VERSION) {
            throw new IOException("The saved filter has format version " + version + ", and this release reads version "
                    + VERSION + ". Read it with the release that wrote it.");
        }
        boolean scalable = in.readBoolean();
        long capacity = in.readLong();
        double errorRate = in.readDouble();
        long keys = in.readLong();
        int count = in.readUnsignedByte();
        verify(in, checksum);
        requireIntact(capacity > 0 && errorRate >= Layout.MIN_ERROR_RATE && errorRate < 1);
        requireIntact(count == 1 || (scalable && count > 1 && count < Long.numberOfLeadingZeros(capacity)));
        requireIntact(keys >= 0 && keys <= (capacity << count) - capacity);
        List<Blocks> layers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            layers.add(readLayer(in, checksum, layers));
        }
        return scalable
                ? new ScalableFilter(new Layers(capacity, errorRate, keys, layers))
                : new FixedFilter(capacity, errorRate, layers.get(0));
    }

    private static Blocks readLayer(DataInputStream in, Checksum checksum, List<Blocks> earlier) throws IOException {
        Layout layout = new Layout(in.readLong(), in.readUnsignedByte());
        long seed = in.readLong();
        verify(in, checksum);
        requireIntact(layout.blocks() > 0 && layout.blocks() <= Layout.MAX_BLOCKS);
        requireIntact(layout.probes() > 0 && layout.probes() <= Layout.MAX_PROBES);
        long bytes = layout.bytes()
                + earlier.stream().mapToLong(layer -> layer.layout().bytes()).sum();
        Layout.checkFitsHeap(bytes);
        Blocks layer;
        try {
            layer = readWords(in, layout, seed);
        } catch (OutOfMemoryError | FilterTooLargeException noRoom) {
            earlier.clear();
            throw new FilterTooLargeException(bytes);
        }
        verify(in, checksum);
        return layer;
    }

    private static Blocks readWords(DataInputStream in, Layout layout, long seed) throws IOException {
        // A stream does not tell its length. Waiting for a quarter of the words keeps a short one from claiming much
        // memory, where waiting for them all would double what a whole one needs.
        List<LongBuffer> early = new ArrayList<>();
        for (long read = 0; read < layout.bytes() / 4; read += CHUNK_BYTES) {
            early.add(readChunk(in, layout.bytes() - read));
        }
        Blocks layer = new Blocks(layout, seed);
        LongBuffer words = layer.words();
        early.forEach(words::put);
        early.clear();
        while (words.hasRemaining()) {
            words.put(readChunk(in, (long) words.remaining() * Long.BYTES));
        }
        return layer;
    }

    private static LongBuffer readChunk(DataInputStream in, long bytesLeft) throws IOException {
        byte[] chunk = new byte[(int) Math.min(CHUNK_BYTES, bytesLeft)];
        in.readFully(chunk);
        return ByteBuffer.wrap(chunk).asLongBuffer();
    }

    private static void verify(DataInputStream in, Checksum checksum) throws IOException {
        int expected = (int) checksum.getValue();
        requireIntact(in.readInt() == expected);
    }

    private static void requireIntact(boolean intact) throws IOException {
        if (!intact) {
            throw new IOException("The saved filter is damaged. Restore a good copy, or build it again.");
        }
    }
}
