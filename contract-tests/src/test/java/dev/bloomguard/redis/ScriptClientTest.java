package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.redis.internal.ScriptFailure;
import dev.bloomguard.redis.internal.ScriptFailure.Kind;
import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What every adapter does. The clients' own time-outs are a minute, so only the adapter can end a wait in time. */
@Timeout(50)
class ScriptClientTest {

    private static final String CLIENTS = "dev.bloomguard.redis.Client#underTest";
    private static final Duration AMPLE = Duration.ofSeconds(30);
    private static final Duration SHORT = Duration.ofMillis(100);

    private static final Script ECHO = new Script("return {7, KEYS[1], ARGV[1], ''}");
    private static final Script COUNT = new Script("return {redis.call('INCR', KEYS[1])}");

    private static final Map<Client, Connected> CONNECTED = new EnumMap<>(Client.class);
    private static RedisServer server;

    @BeforeAll
    static void start() {
        server = RedisServer.start();
        Client.underTest().forEach(client -> CONNECTED.put(client, client.to(Deployment.of(server))));
    }

    @BeforeEach
    void forgetEverything() {
        server.cli("FLUSHALL");
        server.cli("SCRIPT", "FLUSH");
    }

    @AfterAll
    static void stop() {
        CONNECTED.values().forEach(Connected::close);
        server.close();
    }

    @ParameterizedTest
    @MethodSource(CLIENTS)
    void aMebibyteOfAnyBytesComesBackAsItWent(Client client) {
        byte[] value = new byte[1 << 20];
        new Random(1).nextBytes(value);
        ScriptCall call = ECHO.call(List.of("名前"), value);
        ScriptCall empty = new Script("return {}").call(List.of("k"));

        List<CompletableFuture<List<Object>>> replies = new ArrayList<>();
        replies.addAll(startAll(scripts(client), List.of(call, call), AMPLE));
        replies.addAll(startAll(scripts(client), List.of(call), AMPLE));
        replies.add(scripts(client).startForFilter(call, true));
        replies.add(scripts(client).startForFilter(call, false));

        assertThat(replies)
                .allSatisfy(reply ->
                        assertThat(reply.join()).containsExactly(7L, "名前".getBytes(UTF_8), value, new byte[0]));
        assertThat(scripts(client).startForFilter(empty, true).join()).isEmpty();
        assertThat(startAll(scripts(client), List.of(empty, empty), AMPLE))
                .allSatisfy(reply -> assertThat(reply.join()).isEmpty());
    }

    @ParameterizedTest
    @MethodSource(CLIENTS)
    void eachCallRunsOnceAndHasItsOwnOutcome(Client client) {
        server.cli("SET", "k3", "not a number");

        // In the first round Redis does not know the script.
        for (long round = 1; round <= 2; round++) {
            var replies = startAll(scripts(client), counts(20), AMPLE);

            for (int i = 0; i < replies.size(); i++) {
                if (i == 3) {
                    assertThat(failureOf(replies.get(i))).hasMessageContaining("not an integer");
                } else {
                    assertThat(replies.get(i).join()).containsExactly(round);
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource(CLIENTS)
    void failuresAreSortedIntoKindsAndQuoteNoArgument(Client client) {
        Script write = new Script("redis.call('SET', KEYS[1], ARGV[1]) return {}");
        Script unknown = new Script("return redis.call('NO-SUCH-COMMAND', ARGV[1])");

        assertFails(client, unknown, Kind.OTHER);
        try {
            server.cli("CONFIG", "SET", "maxmemory", "1");
            assertFails(client, write, Kind.OUT_OF_MEMORY);
            server.cli("CONFIG", "SET", "maxmemory", "0");
            server.cli("ACL", "SETUSER", "default", "-set");
            assertFails(client, write, Kind.REFUSED);
            server.cli("ACL", "SETUSER", "default", "+set", "resetkeys", "~other:*");
            assertFails(client, write, Kind.REFUSED);
        } finally {
            server.cli("ACL", "SETUSER", "default", "+@all", "allkeys");
            server.cli("CONFIG", "SET", "maxmemory", "0");
        }
    }

    @ParameterizedTest
    @MethodSource(CLIENTS)
    void aFrozenServerHoldsNoCallerAndFewThreadsAndGathersNoBacklog(Client client) {
        startAll(scripts(client), counts(200), AMPLE).forEach(CompletableFuture::join);
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        server.freeze();
        try {
            for (int round = 0; round < 6; round++) {
                for (var reply : startAll(scripts(client), counts(200), SHORT)) {
                    assertThat(failureOf(reply).kind()).isEqualTo(Kind.TIMED_OUT);
                }
            }
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread ->
                            !before.contains(thread) && thread.getName().startsWith("bloom-guard"))
                    .hasSizeLessThanOrEqualTo(3);
        } finally {
            server.thaw();
        }

        // Redisson closes a connection after a time-out, so its backlog is with the server and not in the heap.
        long most = client == Client.REDISSON ? 8 : 4;
        assertThat(startAll(scripts(client), counts(200), AMPLE))
                .allSatisfy(reply -> assertThat((Long) reply.join().get(0)).isBetween(2L, most));
    }

    @ParameterizedTest
    @MethodSource(CLIENTS)
    void aFirstConnectionThatHangsDoesNotBlockTheCaller(Client client) {
        server.freeze();
        try (Connected fresh = client == Client.REDISSON
                ? RedissonClients.connectLazily(server)
                : SpringDataClients.connect(client, Deployment.of(server))) {
            try {
                var reply = startAll(fresh.scripts(), counts(1), SHORT).get(0);
                assertThat(failureOf(reply).kind()).isEqualTo(Kind.TIMED_OUT);
            } finally {
                server.thaw();
            }
            assertThat(startAll(fresh.scripts(), counts(2), AMPLE).get(1).join())
                    .containsExactly(1L);
        }
    }

    @Test
    void callsFailWhileTheServerIsDownAndWorkAfterItsRestart() {
        server.kill();
        for (Client client : Client.underTest()) {
            startAll(scripts(client), counts(3), SHORT).forEach(ScriptClientTest::failureOf);
        }

        server.restart();

        // So many calls at once use every connection of a pool, each of which reconnects by itself.
        for (Client client : Client.underTest()) {
            await().atMost(AMPLE)
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(startAll(scripts(client), counts(200), Duration.ofSeconds(5)))
                            .allSatisfy(reply -> assertThat(reply.join()).hasSize(1)));
        }
    }

    @Test
    void callsThatWaitForAFrozenServerBehindJedisAreBounded() {
        assumeTrue(Client.underTest().contains(Client.JEDIS));
        ScriptCall call = COUNT.call(List.of("k"));
        List<CompletableFuture<List<Object>>> replies;
        server.freeze();
        try {
            replies = IntStream.range(0, 10_010)
                    .mapToObj(i -> scripts(Client.JEDIS).startForFilter(call, false))
                    .toList();

            assertThat(replies.subList(0, 10_000)).noneMatch(CompletableFuture::isDone);
            assertThatThrownBy(replies.get(10_009)::join).hasMessageContaining("10000 calls are waiting for Redis");
        } finally {
            server.thaw();
        }
        replies.subList(0, 10_000).forEach(CompletableFuture::join);
    }

    @Test
    void aLettuceConnectionThatIsNotSharedIsGivenBack() {
        assumeTrue(Client.underTest().contains(Client.LETTUCE));
        long before = server.cli("CLIENT", "LIST").lines().count();
        try (Connected lettuce = SpringDataClients.lettuce(Deployment.of(server), false)) {
            for (long round = 1; round <= 5; round++) {
                assertThat(startAll(lettuce.scripts(), counts(1), AMPLE).get(0).join())
                        .containsExactly(round);
            }

            await().atMost(AMPLE)
                    .until(() -> server.cli("CLIENT", "LIST").lines().count() <= before);
        }
    }

    @Test
    void aFrozenNodeOfAClusterDoesNotHoldUpTheOthers() {
        try (RedisCluster cluster = RedisCluster.start(3)) {
            for (Client client : Client.underTest()) {
                try (Connected connected = client.to(Deployment.of(cluster))) {
                    assertOnlyItsKeysFail(cluster.nodes().get(1), connected.scripts());
                }
            }
        }
    }

    private static void assertOnlyItsKeysFail(RedisServer node, ScriptClient scripts) {
        List<ScriptCall> calls = counts(30);
        startAll(scripts, calls, AMPLE).forEach(CompletableFuture::join);
        List<String> itsKeys = node.cli("KEYS", "*").lines().toList();
        assertThat(itsKeys).hasSizeBetween(5, 15);
        // An adapter may learn of the nodes in the background.
        await().atMost(AMPLE)
                .until(() -> Thread.getAllStackTraces().values().stream()
                        .flatMap(Arrays::stream)
                        .noneMatch(frame -> frame.getClassName().endsWith("SlotOwners")));
        node.freeze();
        try {
            for (int round = 0; round < 3; round++) {
                var replies = startAll(scripts, calls, Duration.ofSeconds(40));
                for (int i = 0; i < calls.size(); i++) {
                    if (itsKeys.contains("k" + i)) {
                        assertThat(replies.get(i)).isNotDone();
                    } else {
                        assertThat(replies.get(i)).succeedsWithin(20, TimeUnit.SECONDS);
                    }
                }
            }
            var reply = startAll(scripts, List.of(COUNT.call(itsKeys.subList(0, 1))), SHORT);
            assertThat(failureOf(reply.get(0)).kind()).isEqualTo(Kind.TIMED_OUT);
        } finally {
            node.thaw();
        }
        startAll(scripts, calls, AMPLE).forEach(CompletableFuture::join);
    }

    private static void assertFails(Client client, Script script, Kind kind) {
        ScriptCall call = script.call(List.of("k"), "secret");
        List<CompletableFuture<List<Object>>> replies = new ArrayList<>();
        replies.addAll(startAll(scripts(client), List.of(call), AMPLE));
        replies.forEach(ScriptClientTest::failureOf);
        replies.addAll(startAll(scripts(client), List.of(call, call), AMPLE));

        for (var reply : replies) {
            ScriptFailure failure = failureOf(reply);
            assertThat(failure.kind()).as(failure.getMessage()).isEqualTo(kind);
            assertThat(failure)
                    .hasMessageNotContainingAny("secret", "redis.call")
                    .hasNoCause();
        }
    }

    private static ScriptFailure failureOf(CompletableFuture<List<Object>> reply) {
        assertThatThrownBy(reply::join).hasCauseInstanceOf(ScriptFailure.class);
        return (ScriptFailure) reply.handle((value, failure) -> failure).join();
    }

    private static List<CompletableFuture<List<Object>>> startAll(
            ScriptClient client, List<ScriptCall> calls, Duration timeOut) {
        return calls.stream().map(call -> client.startForGuard(call, timeOut)).toList();
    }

    private static List<ScriptCall> counts(int keys) {
        return IntStream.range(0, keys)
                .mapToObj(i -> COUNT.call(List.of("k" + i)))
                .toList();
    }

    private static ScriptClient scripts(Client client) {
        return CONNECTED.get(client).scripts();
    }
}
