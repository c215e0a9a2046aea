package dev.bloomguard.testservers;

import java.util.ArrayList;
import java.util.List;

/** A primary and a replica, watched by three sentinels. They fail over on request, or 3 s after the primary falls silent. */
public final class RedisSentinel implements AutoCloseable {
    private static final String NAME = "main";
    private static final int SENTINELS = 3;

    private final List<RedisServer> nodes = new ArrayList<>();
    private final List<RedisServer> sentinels = new ArrayList<>();

    private RedisSentinel() {}

    /** Starts the servers and waits until each sentinel knows all the others. */
    public static RedisSentinel start() {
        RedisSentinel group = new RedisSentinel();
        try {
            group.form();
            return group;
        } catch (RuntimeException e) {
            group.close();
            throw e;
        }
    }

    /** Returns the name under which the sentinels know the primary. */
    public String masterName() {
        return NAME;
    }

    /** Returns each sentinel's {@code redis://} address. */
    public List<String> sentinelAddresses() {
        return sentinels.stream().map(RedisServer::address).toList();
    }

    /** Returns the node that the first sentinel now names as the primary. */
    public RedisServer primary() {
        String address = sentinels.get(0).cli("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME);
        return nodes.get(address.endsWith("\n" + nodes.get(0).port()) ? 0 : 1);
    }

    /** Returns the other node. */
    public RedisServer replica() {
        return nodes.get(1 - nodes.indexOf(primary()));
    }

    /**
     * Promotes the replica, and returns it once every sentinel names it. As in production, the old primary goes on
     * accepting writes for about ten seconds; a second failover waits until it has become a replica.
     */
    public RedisServer failover() {
        RedisServer promoted = replica();
        if (promoted.cli("ROLE").startsWith("master")) {
            // Sentinel would promote the last primary before demoting it, without the writes made since.
            promoted.awaitReply("master_link_status:up", "INFO", "replication");
        }
        // Refused until the sentinel has seen the replica healthy.
        sentinels.get(0).awaitReply("OK", "SENTINEL", "FAILOVER", NAME);
        for (RedisServer sentinel : sentinels) {
            sentinel.awaitReply("\n" + promoted.port(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME);
        }
        return promoted;
    }

    @Override
    public void close() {
        sentinels.forEach(RedisServer::close);
        nodes.forEach(RedisServer::close);
    }

    private void form() {
        RedisServer primary = RedisServer.start();
        nodes.add(primary);
        nodes.add(primary.startReplica());
        for (int i = 0; i < SENTINELS; i++) {
            sentinels.add(RedisServer.startSentinel(
                    "sentinel monitor %s %s %s 2".formatted(NAME, Ports.HOST, primary.port()),
                    "sentinel down-after-milliseconds " + NAME + " 3000",
                    "sentinel failover-timeout " + NAME + " 15000"));
        }
        for (RedisServer sentinel : sentinels) {
            sentinel.awaitReply("slaves=1,sentinels=" + SENTINELS, "INFO", "sentinel");
            sentinel.awaitReply("master-link-status\nok", "SENTINEL", "REPLICAS", NAME);
        }
    }
}
