package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A Lua script that does the same to each of its keys. A cluster proxy reads a script before it passes it on, and
 * refuses one in which a command's key is anything but a literal {@code KEYS[1]}, {@code KEYS[2]} and so on. So there
 * is no loop over the keys: a part that contains {@code $n} is written out once for each key, with the key's number.
 */
final class ShardScript {

    private static final String NUMBER = "$n";

    private final List<String> parts;
    private final Map<Integer, Script> byKeyCount = new ConcurrentHashMap<>();

    ShardScript(String... parts) {
        this.parts = List.of(parts);
    }

    /** A script that runs this one's parts, and then these. */
    ShardScript then(String... more) {
        List<String> all = new ArrayList<>(parts);
        all.addAll(List.of(more));
        return new ShardScript(all.toArray(String[]::new));
    }

    /** The script for a call with this many keys. */
    Script over(int keys) {
        return byKeyCount.computeIfAbsent(keys, this::writeOut);
    }

    private Script writeOut(int keys) {
        StringBuilder text = new StringBuilder();
        for (String part : parts) {
            for (int key = 1; key <= (part.contains(NUMBER) ? keys : 1); key++) {
                text.append(part.replace(NUMBER, Integer.toString(key))).append('\n');
            }
        }
        return new Script(text.toString());
    }
}
