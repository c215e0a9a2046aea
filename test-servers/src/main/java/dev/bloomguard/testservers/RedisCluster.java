package dev.bloomguard.testservers;

import java.util.ArrayList;
import java.util.List;

/** A Redis Cluster of primaries with equal shares of the slots, and no replicas. */
public final class RedisCluster implements AutoCloseable {
    private static final int SLOTS = 16_384;

    private final List<RedisServer> nodes = new ArrayList<>();

    private RedisCluster() {}

    /** Starts the nodes and waits until each one sees every slot served. */
    public static RedisCluster start(int primaries) {
        if (primaries < 1) {
            throw new IllegalArgumentException("A cluster needs at least one primary, not " + primaries);
        }
        RedisCluster cluster = new RedisCluster();
        try {
            cluster.form(primaries);
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Returns the nodes in the order of their slots. */
    public List<RedisServer> nodes() {
        return List.copyOf(nodes);
    }

    /** Returns each node's {@code redis://} address. */
    public List<String> addresses() {
        return nodes.stream().map(RedisServer::address).toList();
    }

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }

    private void form(int primaries) {
        for (int i = 0; i < primaries; i++) {
            int busPort = Ports.free();
            RedisServer node = RedisServer.start("cluster-enabled yes", "cluster-port " + busPort);
            List<RedisServer> earlierNodes = nodes();
            nodes.add(node);
            configure(node, "SET-CONFIG-EPOCH", i + 1);
            configure(node, "ADDSLOTSRANGE", SLOTS * i / primaries, SLOTS * (i + 1) / primaries - 1);
            earlierNodes.forEach(earlier -> configure(earlier, "MEET", Ports.HOST, node.port(), busPort));
        }
        nodes.forEach(node -> node.awaitReply("cluster_state:ok", "CLUSTER", "INFO"));
    }

    private static void configure(RedisServer node, Object... subcommand) {
        List<String> words = new ArrayList<>(List.of("CLUSTER"));
        for (Object word : subcommand) {
            words.add(word.toString());
        }
        String reply = node.cli(words.toArray(String[]::new));
        if (!reply.equals("OK")) {
            throw new IllegalStateException(node.address() + " refused " + String.join(" ", words) + ": " + reply);
        }
    }
}
