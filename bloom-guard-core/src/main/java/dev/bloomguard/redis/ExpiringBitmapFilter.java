package dev.bloomguard.redis;

import static dev.bloomguard.redis.BitmapLayout.HEADER_BYTES;
import static dev.bloomguard.redis.BitmapLayout.STAMP_BYTES;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.internal.Slices;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/*
 * Each cell ages on its own. It holds the number of the slice of time in which it was last written, and then a block
 * for that slice and for each of the two before it. A reader skips the blocks that have grown too old since. A writer
 * first moves the blocks along, so that the first is the current slice's. So no call ever clears a whole shard, nothing
 * has to run on time, and a key still costs one GETRANGE. If the clock steps back, keys only stay longer.
 */
/** See {@link SharedBloomFilters#expiring}, and {@link Slices} for the idea. */
final class ExpiringBitmapFilter extends ShardedFilter {

    /** About how much of the filter {@link #info} reads. Keys fall on cells at random, so any cells are a fair sample. */
    private static final int SAMPLE_BYTES = 1 << 20;

    /** Sets {@code now} to the number of the current slice, by the caller's clock if the server will not tell its own. */
    private static final String NOW = """
            local time = redis.pcall('TIME')
            local now = math.floor((time.err and ARGV[5] or time[1] * 1000000 + time[2]) / ARGV[4])
            """;

    private static final ShardScript READ = reading(NOW + "reply[#reply + 1] = now");

    private static final ShardScript ADD = adding(NOW + """
            local step, bits, width, at = 2 * ARGV[6], ARGV[7], tonumber(ARGV[8]), 1
            local byte, band, bor = string.byte, bit.band, bit.bor
            local function has(blocks, from)
              for p = at, at + step - 1, 2 do
                local index, mask = byte(bits, p, p + 1)
                if band(byte(blocks, from + index), mask) == 0 then return false end
              end
              return true
            end
            local function add(cell)
              local stamp = struct.unpack('>d', cell)
              local age = math.max(0, math.min(3, now - stamp))
              local blocks = string.rep(string.char(0), age * width) .. cell:sub(9, 8 + (3 - age) * width)
              local new, changed = 0, false
              if not has(blocks, 1) then
                if not (has(blocks, 1 + width) or has(blocks, 1 + 2 * width)) then new = 1 end
                local block = {byte(blocks, 1, width)}
                for p = at, at + step - 1, 2 do
                  local index, mask = byte(bits, p, p + 1)
                  block[index + 1] = bor(block[index + 1], mask)
                end
                changed = struct.pack('>d', math.max(now, stamp)) .. string.char(unpack(block)) .. blocks:sub(1 + width)
              end
              at = at + step
              return new, changed
            end""");

    private static final ShardScript SAMPLE =
            CHECKED.then(NOW + "return {0, reply[2], now, length, redis.call('GETRANGE', KEYS[1], ARGV[6], ARGV[7])}");

    private final LongSupplier epochMillis;
    private final long sliceMicros;

    ExpiringBitmapFilter(BitmapStore.Found found, LongSupplier epochMillis) {
        super(found);
        this.epochMillis = epochMillis;
        this.sliceMicros = Slices.length(layout.windowMicros());
    }

    @Override
    CompletableFuture<List<Object>> addToGroup(long[] hashes, boolean mayBlock) {
        return startOnCells(
                ADD,
                hashes,
                mayBlock,
                sliceMicros,
                micros(),
                layout.sectors(),
                layout.describeBits(hashes),
                layout.blockBytes());
    }

    @Override
    CompletableFuture<boolean[]> checkInGroup(long[] hashes, boolean mayBlock) {
        return startOnCells(READ, hashes, mayBlock, sliceMicros, micros()).thenApply(reply -> {
            long now = (Long) reply.get(0);
            boolean[] found = new boolean[hashes.length];
            for (int i = 0; i < found.length; i++) {
                // A shard that has no keys yet has no cells either.
                if (reply.get(1 + i) instanceof byte[] cell && cell.length > 0) {
                    for (int block = liveBlocks(cell, 0, now) - 1; block >= 0; block--) {
                        found[i] |= layout.hasBits(hashes[i], cell, blockStart(0, block));
                    }
                }
            }
            return found;
        });
    }

    @Override
    public FilterInfo info() {
        int cells = Math.max(1, Math.min(layout.blocks(), SAMPLE_BYTES / layout.shards() / layout.cellBytes()));
        int lastByte = HEADER_BYTES + cells * layout.cellBytes() - 1;
        long bytes = 0;
        long[] bitsByAge = new long[Slices.LIVE];
        long bitsInAny = 0;
        for (int shard = 0; shard < layout.shards(); shard++) {
            List<Object> reply = run(SAMPLE, List.of(shard), sliceMicros, micros(), HEADER_BYTES, lastByte);
            bytes += (Long) reply.get(1);
            if (reply.get(2) instanceof byte[] sample) {
                for (int cell = 0; cell < sample.length; cell += layout.cellBytes()) {
                    bitsInAny += countBits(sample, cell, (Long) reply.get(0), bitsByAge);
                }
            }
        }
        double rate = 0;
        for (long bits : bitsByAge) {
            rate += layout.errorRateWith(layout.estimateKeys(bits * layout.blocks() / cells));
        }
        long keys = layout.estimateKeys(bitsInAny * layout.blocks() / cells);
        return new FilterInfo(layout.capacity(), keys, bytes, Math.min(rate, layout.errorRateWith(keys)));
    }

    /** Adds the bits of each live block of a cell to the sum for its age, and returns how many are set in any. */
    private int countBits(byte[] sample, int cell, long now, long[] bitsByAge) {
        int live = liveBlocks(sample, cell, now);
        int inAny = 0;
        for (int i = 0; i < layout.blockBytes(); i++) {
            int merged = 0;
            for (int block = 0; block < live; block++) {
                int bits = Byte.toUnsignedInt(sample[blockStart(cell, block) + i]);
                bitsByAge[Slices.LIVE - live + block] += Integer.bitCount(bits);
                merged |= bits;
            }
            inAny += Integer.bitCount(merged);
        }
        return inAny;
    }

    /** How many blocks of the cell, counted from its first, have not aged out. */
    private static int liveBlocks(byte[] bytes, int cell, long now) {
        long stamp = (long) ByteBuffer.wrap(bytes).getDouble(cell);
        return (int) (Slices.LIVE - Math.max(0, Math.min(Slices.LIVE, now - stamp)));
    }

    private int blockStart(int cell, int block) {
        return cell + STAMP_BYTES + block * layout.blockBytes();
    }

    private long micros() {
        return epochMillis.getAsLong() * 1_000;
    }
}
