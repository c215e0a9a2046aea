package dev.bloomguard.sharing.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.internal.rebuild.handover.HandOverStore;
import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** Keeps one guard's queue for scans in a hash, and the chunks of each filter in another, through hand-over.lua. */
public final class RedisHandOverStore implements HandOverStore {

    private static final Script SCRIPT = Keyspace.script("hand-over.lua");
    private static final Duration QUEUE_LIFE = Duration.ofDays(2);
    private static final Duration QUEUE_TIME_OUT = Duration.ofSeconds(1);
    private static final Duration CHUNK_TIME_OUT = Duration.ofSeconds(5);

    private final ScriptClient client;
    private final String queueKey;
    private final String filterKeyStart;

    public RedisHandOverStore(Keyspace keyspace, String guardName) {
        client = keyspace.client();
        queueKey = keyspace.key("scans", guardName);
        filterKeyStart = keyspace.key("filter", guardName) + ":";
    }

    @Override
    public Reading read() throws IOException {
        List<Object> reply = run(SCRIPT.call(List.of(queueKey), "read", QUEUE_LIFE.toMillis()), QUEUE_TIME_OUT);
        return new Reading(Keyspace.text(reply.get(0)), (Long) reply.get(1));
    }

    @Override
    public boolean replace(String expected, String queue) throws IOException {
        ScriptCall call = SCRIPT.call(List.of(queueKey), "replace", QUEUE_LIFE.toMillis(), expected, queue);
        return (Long) run(call, QUEUE_TIME_OUT).get(0) == 1;
    }

    @Override
    public void putChunk(String filterId, int index, byte[] chunk, long bytesLeft) throws IOException {
        if ((Long) onFilter(filterId, "put", CHUNK_LIFE.toMillis(), index, chunk, bytesLeft) == 0) {
            throw new IOException("Redis has no room for " + bytesLeft + " more bytes under its maxmemory");
        }
    }

    @Override
    public byte[] chunk(String filterId, int index) throws IOException {
        return (byte[]) onFilter(filterId, "get", CHUNK_LIFE.toMillis(), index);
    }

    @Override
    public void deleteChunks(String filterId) throws IOException {
        onFilter(filterId, "delete", CHUNK_LIFE.toMillis());
    }

    private Object onFilter(String filterId, Object... arguments) throws IOException {
        return run(SCRIPT.call(List.of(filterKeyStart + filterId), arguments), CHUNK_TIME_OUT)
                .get(0);
    }

    private List<Object> run(ScriptCall call, Duration timeOut) throws IOException {
        try {
            return client.startForGuard(call, timeOut).get();
        } catch (ExecutionException failed) {
            throw new IOException(requireNonNull(failed.getCause()).getMessage(), failed);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IOException("the wait for Redis was interrupted", interrupted);
        }
    }
}
