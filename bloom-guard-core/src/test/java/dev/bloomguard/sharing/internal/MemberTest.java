package dev.bloomguard.sharing.internal;

import static dev.bloomguard.sharing.internal.World.MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.sharing.internal.PendingDelivery.Fate;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The costs and bounds of one member with the default terms, on a server that answers at once. */
class MemberTest {

    private static final long LEASE = 5 * MS;
    private static final ProtocolSettings TERMS = ProtocolSettings.of(Duration.ofNanos(LEASE), Duration.ofSeconds(30));

    private long now = MS;
    private final SimulatedServer server = new SimulatedServer("server", () -> 1_000_000 + now / MS, Rule.NONE);
    private final SimulatedGuard guard = new SimulatedGuard(() -> now, 0);
    private final Member member = new Member(guard, TERMS, () -> now, () -> "me");
    private final List<Request> sent = new ArrayList<>();
    private Transport transport = server;

    @BeforeEach
    void settle() {
        guard.knowsFormat = true;
        run(3000, false);
        sent.clear();
    }

    @Test
    void anIdleMemberCallsTwiceASecondAndAFloodedOneTwiceALease() {
        run(10_000, false);
        assertThat(sent).hasSize(20);

        sent.clear();
        run(1000, true);
        assertThat(sent.size()).isBetween(400, 401);
    }

    @Test
    void aServerThatIsDownOrFullOrLosesTheHashIsCalledAtMostTenTimesASecond() {
        member.enqueue(new long[] {1});
        run(10, false);
        Transport full = request -> {
            server.full = true;
            return server.exchange(request);
        };
        Transport forgetful = request -> {
            server.full = false;
            server.flush();
            return server.exchange(request);
        };
        for (Transport broken : List.of(full, forgetful, MemberTest::down)) {
            transport = broken;
            sent.clear();
            run(10_000, false);
            assertThat(sent.size()).isBetween(20, 100);
        }
    }

    @Test
    void aWriteOfOneKeyOrAThousandTakesOneExchangeAndALease() {
        for (int keys : new int[] {1, 1000}) {
            sent.clear();
            long start = now;
            PendingDelivery ticket = member.enqueue(new long[keys]);
            run(1, false);

            assertThat(sent).hasSize(1);
            assertThat(member.commitAt(ticket)).isEqualTo(start + LEASE);
        }
    }

    @Test
    void inAnOutageWritesStallOnceForAtMostAPromise() {
        transport = MemberTest::down;
        assertThat(member.commitAt(member.enqueue(new long[] {1})) - now).isBetween(1000 * MS, Member.PROMISE + LEASE);

        run(2600, false);
        assertThat(member.commitAt(member.enqueue(new long[] {2})) - now).isEqualTo(LEASE);
    }

    @Test
    void aLargeWriteGoesInChunksWithNoPromiseBeforeTheLast() {
        now += 1000 * MS;
        PendingDelivery ticket = member.enqueue(new long[2 * TERMS.chunkKeys() + 1]);
        run(1, false);

        assertThat(sent)
                .extracting(request -> request.hashes().length)
                .containsExactly(TERMS.chunkKeys(), TERMS.chunkKeys(), 1);
        assertThat(sent).extracting(request -> request.caller().promised()).containsExactly(false, false, true);
        assertThat(ticket.fate).isEqualTo(Fate.ACKNOWLEDGED);
    }

    @Test
    void aFullOutboxDropsKeysAndAsksForScansOnceTheirRowsAreCommitted() {
        transport = MemberTest::down;
        long accepted = 0;
        PendingDelivery ticket = member.enqueue(new long[1]);
        while (ticket.fate == Fate.QUEUED) {
            accepted++;
            ticket = member.enqueue(new long[1]);
        }
        assertThat(accepted).isEqualTo(TERMS.bufferBytes() / (8 + ProtocolSettings.BATCH_BYTES) + 1);
        assertThat(member.refusal(ticket)).contains("too many keys");

        transport = server;
        run(SimulatedGuard.OVERLAP.toMillis() - 1, false);
        assertThat(member.trouble()).isEqualTo(Reasons.LOSS);
        assertThat(sent)
                .noneMatch(request -> request.renew() || request.caller().promised());

        guard.wantsScan = false;
        run(3000, false);
        assertThat(sent).filteredOn(Request::renew).hasSize(1);
        assertThat(guard.wantsScan).isTrue();
    }

    @Test
    void onlyABuffersWorthOfKeysIsKeptToSendAgain() {
        member.enqueue(new long[(int) (TERMS.bufferBytes() / 8) + 100_000]);
        run(1, false);
        server.flush();
        sent.clear();
        run(1000, false);

        assertThat(sent.stream()
                        .mapToLong(request -> 8L * request.hashes().length)
                        .sum())
                .isBetween(TERMS.bufferBytes() / 2, TERMS.bufferBytes());
        assertThat(member.trouble()).isEqualTo(Reasons.LOSS);
    }

    @Test
    void aScanWaitsForTheMembersToAgreeOnANewlyNamedFormat() {
        guard.knowsFormat = false;
        run(1000, false);
        long before = member.reader.beginScan();

        guard.knowsFormat = true;
        member.noticeFormat();
        assertThat(member.reader.beginScan()).isEqualTo(ReadLease.NO_GENERATION);
        run(1000, false);
        assertThat(member.reader.beginScan()).isGreaterThan(before);
    }

    private static Reply down(Request request) throws IOException {
        throw new IOException("down");
    }

    private void run(long millis, boolean flooded) {
        long end = now + millis * MS;
        for (long due; (due = Math.max(now, member.nextExchangeAt(flooded))) < end; ) {
            now = due;
            Request request = member.beginExchange();
            sent.add(request);
            try {
                member.succeed(request, transport.exchange(request));
            } catch (IOException failure) {
                member.fail(failure.getMessage());
            }
        }
        now = end;
    }
}
