package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Names the shards of a bitmap filter {@code bloom-guard:{tag}:name:shard}. This is a stored format.
 *
 * <p>Up to 32 shards form a group with one hash tag, so that one script can serve them all, even on a Cluster. Each run
 * of 512 shards is dealt out to 16 groups, whose tags lie in the 16 sixteenths of the slots: that spreads a filter
 * evenly, where a few random slots would not. The tag comes first, so braces in the name mean nothing.
 */
final class ShardKeys {

    static final int GROUPS_PER_RUN = 16;

    private static final int SHARDS_PER_RUN = 512;
    private static final int SLOTS = 16_384;

    /** Steps of seven visit every sixteenth of the slots, in an order that spreads even the first few groups. */
    private static final int STEP = 7;

    private final String name;
    private final Map<Integer, String> prefixes = new ConcurrentHashMap<>();

    ShardKeys(String name) {
        this.name = name;
    }

    static int groupOf(int shard) {
        return shard / SHARDS_PER_RUN * GROUPS_PER_RUN + shard % GROUPS_PER_RUN;
    }

    String name() {
        return name;
    }

    String of(int shard) {
        return prefixes.computeIfAbsent(groupOf(shard), this::prefix) + shard;
    }

    List<String> of(List<Integer> shards) {
        return shards.stream().map(this::of).toList();
    }

    /** The first {@code shards} shards, a list for each group. */
    static List<List<Integer>> inGroups(int shards) {
        int runs = (shards - 1) / SHARDS_PER_RUN + 1;
        return IntStream.range(0, runs * GROUPS_PER_RUN)
                .mapToObj(group -> ofGroup(group, shards))
                .filter(members -> !members.isEmpty())
                .toList();
    }

    /** The shards of a group, among the first {@code shards} shards. */
    static List<Integer> ofGroup(int group, int shards) {
        int runStart = group / GROUPS_PER_RUN * SHARDS_PER_RUN;
        int end = Math.min(shards, runStart + SHARDS_PER_RUN);
        return IntStream.iterate(runStart + group % GROUPS_PER_RUN, at -> at < end, at -> at + GROUPS_PER_RUN)
                .boxed()
                .toList();
    }

    /** A Cluster puts a hash tag in the slot of its CRC-16, in the XMODEM variant. */
    private static int slotOf(String tag) {
        int crc = 0;
        for (byte next : tag.getBytes(US_ASCII)) {
            crc ^= next << 8;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                crc = (crc << 1 ^ ((crc & 0x8000) == 0 ? 0 : 0x1021)) & 0xffff;
            }
        }
        return crc % SLOTS;
    }

    private String prefix(int group) {
        int sixteenth = Math.floorMod(name.hashCode() + STEP * group, GROUPS_PER_RUN);
        for (int attempt = 0; ; attempt++) {
            String tag = Integer.toHexString(name.hashCode()) + "." + group + "." + attempt;
            if (slotOf(tag) * GROUPS_PER_RUN / SLOTS == sixteenth) {
                return "bloom-guard:{" + tag + "}:" + name + ":";
            }
        }
    }
}
