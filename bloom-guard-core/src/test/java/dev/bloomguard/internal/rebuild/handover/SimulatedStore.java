package dev.bloomguard.internal.rebuild.handover;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** A store in memory that loses, rolls back and damages what it holds when it is told to. */
final class SimulatedStore implements HandOverStore {

    final Map<String, Map<Integer, byte[]>> filters = new HashMap<>();
    String queue = "";
    boolean away;
    boolean full;
    boolean damages;

    private final LongSupplier nanos;
    private final Rule missing;

    SimulatedStore(LongSupplier nanos, Rule missing) {
        this.nanos = nanos;
        this.missing = missing;
    }

    void flush() {
        queue = "";
        filters.clear();
    }

    @Override
    public Reading read() throws IOException {
        failIf(away);
        return new Reading(queue, NANOSECONDS.toMicros(nanos.getAsLong()));
    }

    @Override
    public boolean replace(String expected, String next) throws IOException {
        failIf(away);
        if (!queue.equals(expected)) {
            return false;
        }
        ScanQueue parsed = new ScanQueue(next, read().now());
        ScanQueue.Group offer = parsed.offer;
        if (missing == Rule.SERVES_ONLY_THOSE_WHO_ASKED_BEFORE_THE_SCAN && offer != null) {
            List<String> served = new ArrayList<>(offer.served());
            parsed.asks.forEach(ask -> served.add(ask.ticket()));
            parsed.asks.clear();
            parsed.offer = new ScanQueue.Group(offer.scanner(), offer.until(), served);
        }
        queue = parsed.text();
        return true;
    }

    @Override
    public void putChunk(String filterId, int index, byte[] chunk, long bytesLeft) throws IOException {
        failIf(away || full);
        if (damages && index > 0) {
            Arrays.fill(chunk, Integer.BYTES, chunk.length, (byte) 0);
        }
        if (missing == Rule.UNINTERPRETABLE_KEY_TRAVELS && index == 0) {
            chunk[Integer.BYTES] = 0;
        }
        if (missing == (index == 0 ? Rule.UNINTERPRETABLE_KEY_TRAVELS : Rule.DAMAGED_CHUNK_IS_NOT_USED)) {
            ByteBuffer.wrap(chunk).putInt(new FilterChunks(this, filterId).checksum(index, chunk));
        }
        filters.computeIfAbsent(filterId, id -> new HashMap<>()).put(index, chunk);
    }

    @Override
    public byte[] chunk(String filterId, int index) throws IOException {
        failIf(away);
        return filters.getOrDefault(filterId, Map.of()).getOrDefault(index, new byte[0]);
    }

    @Override
    public void deleteChunks(String filterId) throws IOException {
        failIf(away);
        filters.remove(filterId);
    }

    private static void failIf(boolean condition) throws IOException {
        if (condition) {
            throw new IOException("Redis failed");
        }
    }
}
