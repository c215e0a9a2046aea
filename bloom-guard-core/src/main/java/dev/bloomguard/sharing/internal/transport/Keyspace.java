package dev.bloomguard.sharing.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Where guards meet: the keys under one prefix, in the Redis of one client. Its scripts lie beside this class. */
public record Keyspace(ScriptClient client, String prefix) {

    /** Encoded, a name can neither reach into another prefix nor act as a hash tag. */
    public String key(String kind, String name) {
        return prefix + ":" + kind + ":" + URLEncoder.encode(name, UTF_8);
    }

    /**
     * Starts a call. It runs atomically, and if it fails it may still run, later or twice. The future completes within
     * {@link ProtocolTime#TIME_OUT}, on a thread that must not be blocked.
     */
    public CompletableFuture<List<Object>> start(ScriptCall call) {
        return client.startForGuard(call, ProtocolTime.TIME_OUT);
    }

    /** Joins Lua files into one script. */
    public static Script script(String... files) {
        StringBuilder lua = new StringBuilder();
        for (String file : files) {
            try (InputStream in = requireNonNull(Keyspace.class.getResourceAsStream(file))) {
                lua.append(text(in.readAllBytes()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return new Script(lua.toString());
    }

    /** Reads a string in a script's reply. */
    public static String text(Object field) {
        return new String((byte[]) field, UTF_8);
    }
}
