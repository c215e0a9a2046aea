package dev.bloomguard.redis;

import static dev.bloomguard.redis.Fleet.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.Write;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.redis.internal.RedissonScriptClient;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.member.ScriptSharing;
import dev.bloomguard.testservers.ChildJvm;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Many guards, a far Redis, a very large write, and two processes with one id. */
class SharingUnderStrainTest extends FleetOnOneServer {

    private static final long IMPORT = 2_500_000;
    private static final long FIRST_IMPORTED = 1_000_000;

    private WatchedClient client() {
        return new WatchedClient(new RedissonScriptClient(fleet.client(config())));
    }

    @Test
    void twoHundredGuardsTakeThreeThreadsAndGoOnRejecting() {
        Set<Thread> before = sharingThreads();
        WatchedClient client = client();
        GuardRuntime runtime = new GuardRuntime();
        for (int i = 0; i < 200; i++) {
            fleet.guards.add(new GuardBuilder("guard" + i)
                    .schedulers(runtime::newScheduler)
                    .keys(sink -> {})
                    .sharing(new ScriptSharing(client).lease(Duration.ofMillis(200)))
                    .build());
        }
        fleet.guards.stream().map(BloomGuard::rebuild).toList().forEach(CompletableFuture::join);
        eventually()
                .until(() ->
                        fleet.guards.stream().allMatch(guard -> guard.status().rejecting()));

        long calls = client.calls.get();
        eventually().until(() -> client.calls.get() >= calls + 4 * 200);
        fleet.awaitProtection();

        redis.freeze();
        try {
            fleet.awaitReason("did not answer");
            assertThat(sharingThreads()).hasSizeLessThanOrEqualTo(before.size() + 3);
        } finally {
            redis.thaw();
        }
        fleet.guards.forEach(BloomGuard::close);
        eventually().until(() -> before.containsAll(sharingThreads()));
    }

    /** If it ended twice, two exchanges could be in flight, and the older reply would vouch for the newer one's time. */
    @Test
    void aLoggerThatThrowsDoesNotEndAnExchangeTwice() {
        fleet.start(fleet.sharing(config()), builder -> builder);
        fleet.awaitProtection();
        List<String> messages = new CopyOnWriteArrayList<>();
        Logger log = Logger.getLogger("dev.bloomguard.sharing");
        Level level = log.getLevel();
        log.setLevel(Level.INFO);
        log.setFilter(entry -> {
            messages.add(entry.getMessage());
            throw new IllegalStateException("The disk is full.");
        });
        try {
            redis.freeze();
            try {
                eventually().until(() -> !messages.isEmpty());
            } finally {
                redis.thaw();
            }
            eventually().until(() -> messages.contains("Guard 'users' shares its keys again"));
            fleet.awaitProtection();

            assertThat(messages).noneMatch(message -> message.contains("IllegalStateException"));
        } finally {
            log.setFilter(null);
            log.setLevel(level);
        }
    }

    @Test
    void aGuardThatIsStuckLearningKeepsNoOtherFromItsExchanges() {
        RedisSharing sharing = fleet.sharing(config());
        CompletableFuture<Void> stuck = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        Learner learner = new StuckLearner(() -> {
            stuck.complete(null);
            released.join();
        });
        Scheduler scheduler = GuardRuntime.ofProcess().newScheduler();
        Announcer reader = sharing.join(learner, scheduler).announcer();
        Announcer writer = sharing.join(new StuckLearner(() -> {}), scheduler).announcer();
        try {
            writer.announce(List.of(new long[] {1}));
            stuck.join();

            fleet.start(sharing, builder -> builder);
            fleet.start(sharing, builder -> builder);
            fleet.awaitProtection();
            fleet.startTraffic();

            fleet.assertHealed();
        } finally {
            released.complete(null);
            reader.close(false);
            writer.close(false);
            scheduler.close();
        }
    }

    private record StuckLearner(Runnable learning) implements Learner {

        @Override
        public String name() {
            return "stuck";
        }

        @Override
        public Duration overlap() {
            return Duration.ofMinutes(1);
        }

        @Override
        public String formatId() {
            return UNKNOWN_FORMAT;
        }

        @Override
        public void learn(long[] hashes) {
            learning.run();
        }

        @Override
        public void rebuild() {}
    }

    private static Set<Thread> sharingThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("bloom-guard-(sharing|learning)"))
                .collect(Collectors.toSet());
    }

    @Test
    void aRedisThatIsTooFarForTheLeaseIsADoubtAndNobodyWaitsForIt() {
        WatchedClient client = client();
        BloomGuard tight = fleet.start(new ScriptSharing(client), builder -> builder);
        fleet.awaitProtection();

        client.delayMillis = 20;
        fleet.awaitReason("too slowly for the lease of 5.0 ms");
        assertThat(tight.status().rejecting()).isFalse();
        long start = System.nanoTime();
        LongStream.range(1, 1000).forEach(key -> tight.mightExist(-key));
        // Waiting for each would take ten seconds.
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(3));

        try (Fleet patient = new Fleet("orders")) {
            patient.start(new ScriptSharing(client).lease(Duration.ofMillis(500)), builder -> builder);
            patient.awaitProtection();
        }
        client.delayMillis = 0;
        fleet.assertHealed();
    }

    @Test
    void twoProcessesWithOneIdFindEachOthersRows() {
        // As after a checkpoint: whichever id the second process starts with, Redis sees that of the first.
        AtomicReference<String> firstId = new AtomicReference<>();
        AtomicReference<String> secondId = new AtomicReference<>();
        WatchedClient first = client();
        WatchedClient second = client();
        first.change = call -> {
            firstId.compareAndSet(null, idOf(call));
            return call;
        };
        second.change = call -> {
            String id = idOf(call);
            secondId.compareAndSet(null, id);
            return id != null && id.equals(secondId.get()) ? withId(call, firstId.get()) : call;
        };
        fleet.start(new ScriptSharing(first).lease(Fleet.LEASE), builder -> builder);
        fleet.awaitProtection();
        fleet.start(new ScriptSharing(second).lease(Fleet.LEASE), builder -> builder);

        fleet.startTraffic();

        fleet.assertHealed();
        assertThat(redis.cli("HGET", KEY, "members").lines())
                .hasSize(2)
                .anyMatch(line -> line.startsWith(firstId.get()))
                .noneMatch(line -> line.startsWith(secondId.get()));
    }

    private static String idOf(ScriptCall call) {
        String caller = new String(call.arguments().get(0), UTF_8);
        return call.keys().get(0).contains(":sharing:") ? caller.substring(0, caller.indexOf(' ')) : null;
    }

    private static ScriptCall withId(ScriptCall call, String id) {
        List<byte[]> arguments = new ArrayList<>(call.arguments());
        arguments.set(
                0, new String(arguments.get(0), UTF_8).replaceFirst("\\S+", id).getBytes(UTF_8));
        return new ScriptCall(call.script(), call.keys(), arguments);
    }

    @Test
    void aHugeWriteDuringAScanInASmallHeapReachesTheOthersAndStallsNoWriter() {
        BloomGuard reader = fleet.start(
                fleet.sharing(config()), builder -> builder.expectedKeys(IMPORT).errorRate(1e-3));
        try (ChildJvm importer = ChildJvm.start(Importer.class, List.of("-Xmx160m"), redis.address())) {
            importer.awaitLine("sharing the import");
            long theirs = fleet.write(reader);
            String outcome = importer.awaitLine("imported;");
            importer.send(Long.toString(theirs));

            assertThat(importer.awaitLine("checked;")).endsWith("true");
            assertThat(Long.parseLong(outcome.substring(outcome.lastIndexOf(' ') + 1)))
                    .as("the longest wait of a small write, in milliseconds")
                    .isLessThan(5000);
            // The rows never reach the table, so that only sharing can bring the keys.
            fleet.awaitProtection();
            assertThat(LongStream.range(FIRST_IMPORTED, FIRST_IMPORTED + IMPORT)
                            .filter(key -> !reader.mightExist(key))
                            .count())
                    .isZero();
        }
    }

    /** Adds very many keys in one write while its scan is held up and another thread makes small writes. */
    public static final class Importer {

        public static void main(String[] args) throws Exception {
            Fleet fleet = new Fleet("users");
            AtomicBoolean holdsScan = new AtomicBoolean();
            CountDownLatch scanning = new CountDownLatch(1);
            CompletableFuture<Void> imported = new CompletableFuture<>();
            BloomGuard guard = fleet.start(
                    fleet.sharing(Fleet.single(args[0])),
                    builder -> builder.errorRate(1e-3).keys(sink -> {
                        if (holdsScan.get()) {
                            scanning.countDown();
                            imported.join();
                        }
                    }));
            fleet.awaitProtection();
            holdsScan.set(true);
            CompletableFuture<Void> scan = guard.rebuild();
            scanning.await();
            CompletableFuture<Long> longestWait = CompletableFuture.supplyAsync(() -> writeUntil(imported, guard));

            try (Write write = ((GuardParts) guard).writes().begin()) {
                LongStream.range(FIRST_IMPORTED, FIRST_IMPORTED + IMPORT).forEach(write::add);
                System.out.println("sharing the import");
                Write.shareAll(List.of(write));
            }
            imported.complete(null);
            scan.join();
            System.out.println("imported; " + longestWait.join());

            long theirs = Long.parseLong(new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
            fleet.awaitProtection();
            System.out.println("checked; " + guard.mightExist(theirs));
            new CountDownLatch(1).await();
        }

        private static long writeUntil(CompletableFuture<Void> end, BloomGuard guard) {
            long longest = 0;
            for (long key = 1000; !end.isDone(); key++) {
                long start = System.nanoTime();
                guard.add(key);
                longest = Math.max(longest, System.nanoTime() - start);
            }
            return Duration.ofNanos(longest).toMillis();
        }

        private Importer() {}
    }
}
