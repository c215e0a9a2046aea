package dev.bloomguard.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.testservers.RedisServer.Flavor;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisServerTest {

    @ParameterizedTest
    @CsvSource({
        "REDIS_7, redis_version:",
        "REDIS_8, redis_version:8.",
        "VALKEY, valkey_version:",
        "KVROCKS, kvrocks_version:"
    })
    void eachFlavorAnswers(Flavor flavor, String version) {
        try (RedisServer redis = RedisServer.start(flavor)) {
            assertThat(redis.cli("INFO", "server")).contains(version);
        }
    }

    @Test
    void restartKeepsThePortAndConfigurationAndLosesTheData() {
        try (RedisServer redis = RedisServer.start("requirepass secret")) {
            assertThat(redis.cli("SET", "key", "two words")).isEqualTo("OK");
            redis.kill();
            assertThatThrownBy(() -> redis.cli("PING")).hasMessageContaining("Connection refused");
            redis.restart();
            assertThat(redis.cli("EXISTS", "key")).isEqualTo("0");
            assertThat(redis.cli("CONFIG", "GET", "requirepass")).endsWith("secret");
        }
    }

    @Test
    void frozenServerAnswersOnlyOnceThawed() throws Exception {
        try (RedisServer redis = RedisServer.start();
                Socket client = new Socket(InetAddress.getLoopbackAddress(), redis.port())) {
            redis.freeze();
            client.getOutputStream().write("PING\r\n".getBytes(StandardCharsets.UTF_8));
            client.setSoTimeout(100);
            assertThatThrownBy(() -> client.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);
            redis.thaw();
            client.setSoTimeout((int) Wait.LIMIT.toMillis());
            assertThat(client.getInputStream().readNBytes(5)).asString().isEqualTo("+PONG");
        }
    }

    @Test
    void closeRemovesEvenAFrozenServer() {
        ProcessHandle process;
        Path folder;
        try (RedisServer redis = RedisServer.start()) {
            folder = Path.of(redis.cli("CONFIG", "GET", "dir").lines().toList().get(1));
            String pid = redis.cli("INFO", "server").replaceAll("(?s).*process_id:(\\d+).*", "$1");
            process = ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
            assertThat(folder).exists();
            redis.freeze();
        }
        assertThat(process.isAlive()).isFalse();
        assertThat(folder).doesNotExist();
    }

    @Test
    void failedStartQuotesTheServer() {
        Programs.require("redis-server");
        assertThatThrownBy(() -> RedisServer.start("no-such-setting 1")).hasMessageContaining("no-such-setting");
    }

    @Test
    void sentinelsPromoteTheReplica() {
        try (RedisSentinel group = RedisSentinel.start()) {
            RedisServer replica = group.replica();
            assertThat(replica.cli("ROLE")).startsWith("slave");
            group.failover();
            assertThat(group.primary()).isSameAs(replica);
            assertThat(replica.cli("ROLE")).startsWith("master");
        }
    }

    @Test
    void oneClusterNodeOwnsAKeyAndTheOthersRedirect() {
        try (RedisCluster cluster = RedisCluster.start(3)) {
            assertThat(cluster.nodes())
                    .map(node -> node.cli("SET", "key", "value").replaceAll(" .*", ""))
                    .containsExactlyInAnyOrder("OK", "MOVED", "MOVED");
        }
    }
}
