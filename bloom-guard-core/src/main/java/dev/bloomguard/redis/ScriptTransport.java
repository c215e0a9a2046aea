package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.sharing.internal.Peer;
import dev.bloomguard.sharing.internal.ProtocolSettings;
import dev.bloomguard.sharing.internal.Reply;
import dev.bloomguard.sharing.internal.Request;
import dev.bloomguard.sharing.internal.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletionException;

/** Runs each exchange as one call of exchange.lua on the primary that holds the guard's hash. */
final class ScriptTransport implements Transport {

    private static final Script SCRIPT = new Script(load());

    private final ScriptClient client;
    private final String key;

    ScriptTransport(ScriptClient client, String keyPrefix, String guardName) {
        this.client = client;
        // Encoded, a name can neither reach into another prefix nor act as a hash tag.
        key = keyPrefix + ":sharing:" + URLEncoder.encode(guardName, UTF_8);
    }

    @Override
    public Reply exchange(Request request) throws IOException {
        try {
            return reply(
                    client.startAll(List.of(SCRIPT.call(List.of(key), arguments(request))), ProtocolSettings.TIME_OUT)
                            .get(0)
                            .join());
        } catch (CompletionException failure) {
            throw (IOException) requireNonNull(failure.getCause());
        }
    }

    private static Object[] arguments(Request request) {
        ByteBuffer hashes = ByteBuffer.allocate(Long.BYTES * request.hashes().length);
        hashes.asLongBuffer().put(request.hashes());
        return new Object[] {
            bytes(line(request.caller())),
            bytes(request.server()),
            bytes(request.epoch()),
            bytes(request.position()),
            bytes(request.known().stream().map(ScriptTransport::line).collect(joining())),
            hashes.array(),
            bytes(request.renew()),
            bytes(request.leave()),
            bytes(request.overlapMillis()),
            bytes(Long.BYTES * request.terms().chunkKeys()),
            bytes(request.terms().logBytes())
        };
    }

    private static Reply reply(List<Object> fields) {
        ByteBuffer packed = ByteBuffer.wrap((byte[]) fields.get(8));
        long[] hashes = new long[packed.remaining() / Long.BYTES];
        packed.asLongBuffer().get(hashes);
        return new Reply(
                text(fields.get(0)),
                text(fields.get(1)),
                (Long) fields.get(2),
                (Long) fields.get(3),
                (Long) fields.get(4),
                (Long) fields.get(5) == 1,
                (Long) fields.get(6) == 1,
                text(fields.get(7)).lines().map(ScriptTransport::peer).toList(),
                hashes);
    }

    private static String line(Peer peer) {
        return peer.id() + (peer.promised() ? " promised " : " overdue ") + peer.until() + " " + peer.giveUpMillis()
                + " " + peer.leaseMicros() + " " + URLEncoder.encode(peer.format(), UTF_8) + "\n";
    }

    private static Peer peer(String line) {
        String[] words = line.split(" ", -1);
        return new Peer(
                words[0],
                words[1].equals("promised"),
                Long.parseLong(words[2]),
                Long.parseLong(words[3]),
                Long.parseLong(words[4]),
                URLDecoder.decode(words[5], UTF_8));
    }

    private static byte[] bytes(Object value) {
        return value.toString().getBytes(UTF_8);
    }

    private static String text(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }

    private static String load() {
        try (InputStream script = requireNonNull(ScriptTransport.class.getResourceAsStream("exchange.lua"))) {
            return text(script.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
