package dev.bloomguard.spring.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.GuardRuntime;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.StreamSupport;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Which node of a Cluster holds a key, as far as is known without asking Redis. It only chooses the threads that send a call.
 * The client routes the call by itself, so an outdated answer does no harm to the result.
 */
final class SlotOwners {

    private static final Executor AFTER_PAUSE = CompletableFuture.delayedExecutor(10, SECONDS, Runnable::run);

    private final RedisConnectionFactory factory;
    private final Executor background = GuardRuntime.pool(1, "bloom-guard-redis-nodes");
    private final AtomicBoolean due = new AtomicBoolean(true);
    private volatile List<RedisClusterNode> nodes = List.of();

    SlotOwners(RedisConnectionFactory factory) {
        this.factory = factory;
    }

    /** The node's address. It is empty on a single server, and on a Cluster until its nodes are known. */
    String ownerOf(String key) {
        int slot = ClusterSlotHashUtil.calculateSlot(key.getBytes(UTF_8));
        return nodes.stream()
                .filter(node -> node.servesSlot(slot))
                .map(RedisClusterNode::asString)
                .findFirst()
                .orElse("");
    }

    /** Asks in the background, because the node that is asked may be the frozen one. */
    void refreshIfDue() {
        if (due.getAndSet(false)) {
            background.execute(this::refresh);
        }
    }

    private void refresh() {
        try (RedisClusterConnection cluster = factory.getClusterConnection()) {
            nodes = StreamSupport.stream(cluster.clusterGetNodes().spliterator(), false)
                    .toList();
        } catch (RuntimeException unreachable) {
            // The last answer serves until the next try. The calls themselves report a Cluster that is down.
        } finally {
            AFTER_PAUSE.execute(() -> due.set(true));
        }
    }
}
