package dev.bloomguard.sharing.internal;

import static dev.bloomguard.sharing.internal.World.MS;

import dev.bloomguard.sharing.internal.PendingDelivery.Fate;
import dev.bloomguard.sharing.internal.ReadLease.Confirmation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** An application with a real {@link Member}. It stands in for the thread, the writers and an all-knowing reader. */
final class SimulatedInstance {

    static final long GIVE_UP = 10_000;

    private record Write(List<Long> keys, PendingDelivery ticket) {}

    final SimulatedLink link;
    final Member member;
    private final World world;
    private final LongSupplier clock;
    private final long lease;
    private final SimulatedGuard guard;
    private final List<Write> waiting = new ArrayList<>();
    private int openWrites;
    private long pausedUntil;
    private long alarm;
    private boolean inFlight;
    private boolean flooded;
    private boolean crashed;
    private boolean closed;
    private boolean writes = true;
    boolean refuses;

    SimulatedInstance(World world, SimulatedServer server, int format, int leaseMillis) {
        this.world = world;
        clock = world.newClock();
        lease = leaseMillis * MS;
        link = new SimulatedLink(world, server);
        guard = new SimulatedGuard(clock, format);
        guard.knowsFormat = !world.oneIn(3);
        // Small bounds, so that a few hundred keys are chunked, trimmed and dropped.
        ProtocolSettings terms =
                new ProtocolSettings(Duration.ofNanos(lease), Duration.ofMillis(GIVE_UP), 16, 6_000, 16_000);
        String name = "m" + world.nextNumber();
        member = new Member(
                guard,
                terms,
                clock,
                () -> world.applies(Rule.REJOINING_TAKES_A_NEW_ID) ? name + "-" + world.nextNumber() : name);
        after(world.millis(0, 400), () -> guard.knowsFormat = true);
        step();
        keepWriting();
        keepScanning();
    }

    /** Whether a lookup that began now would reject a key that the filter lacks. */
    boolean rejects() {
        Confirmation latest = member.reader.confirmation(guard.generation);
        return !closed && !crashed && latest != null && member.reader.vouches(latest, clock.getAsLong());
    }

    boolean isProtected() {
        return member.doubt(guard.generation) == null;
    }

    void seeCommit(List<Long> keys) {
        guard.seeCommit(keys);
        lookUpEveryRow();
    }

    /** Runs after every event that can make the answer wrong: a commit, a reply or a swap. */
    private void lookUpEveryRow() {
        if (rejects()) {
            world.confirmations++;
            if (guard.lacksARow() && world.wrongRejections++ == 0) {
                world.note("a wrong rejection");
            }
        }
    }

    void write(int count) {
        if (!guard.knowsFormat || world.now() < pausedUntil) {
            return;
        }
        List<Long> keys =
                LongStream.generate(world::nextNumber).limit(count).boxed().toList();
        long[] hashes = keys.stream().mapToLong(guard::hash).toArray();
        guard.learn(hashes);
        openWrites++;
        waiting.add(new Write(keys, member.enqueue(hashes)));
        step();
    }

    void pause(long span) {
        pausedUntil = world.now() + span;
    }

    void crash() {
        crashed = true;
    }

    void stopWriting() {
        writes = false;
    }

    boolean hasOpenWrites() {
        return openWrites > 0;
    }

    void close() {
        writes = false;
        closed = true;
        member.close(hasOpenWrites());
        step();
    }

    private void keepWriting() {
        after(world.millis(0, 600), () -> {
            flooded = world.oneIn(6) ? !world.oneIn(3) : flooded;
            if (writes) {
                write(1 + world.random.nextInt(2));
            }
            keepWriting();
        });
    }

    private void keepScanning() {
        after(world.millis(0, 300), () -> {
            if (guard.knowsFormat && !guard.isScanning() && (guard.wantsScan || world.oneIn(100))) {
                member.noticeFormat();
                long generation = member.reader.beginScan();
                guard.beginScan(world.rows);
                after(world.millis(1, 300), () -> {
                    guard.endScan(world.rows, generation);
                    lookUpEveryRow();
                });
            }
            keepScanning();
        });
    }

    private void step() {
        long now = clock.getAsLong();
        long next = Member.NEVER;
        for (Write write : List.copyOf(waiting)) {
            if (refuses && write.ticket.fate != Fate.ACKNOWLEDGED) {
                if (member.refusal(write.ticket) != null) {
                    waiting.remove(write);
                    openWrites--;
                }
            } else if (commitAt(write.ticket) <= now) {
                waiting.remove(write);
                commit(write);
            } else {
                next = Math.min(next, commitAt(write.ticket));
            }
        }
        if (!inFlight && !member.isFinished()) {
            long due = member.nextExchangeAt(flooded && member.reader.confirmation(guard.generation) != null);
            if (due <= now) {
                exchange();
            } else {
                next = Math.min(next, due);
            }
        }
        long mine = ++alarm;
        if (next != Member.NEVER) {
            after(next - now + 1, () -> {
                if (alarm == mine) {
                    step();
                }
            });
        }
    }

    private long commitAt(PendingDelivery ticket) {
        return switch (world.missing) {
            case WRITER_WAITS_FOR_THE_LEASE -> ticket.coveredAt;
            case WRITER_WAITS_FOR_THE_LONGEST_LEASE -> ticket.coveredAt + lease;
            case WRITER_WAITS_OUT_ITS_PROMISE ->
                ticket.fate == Fate.QUEUED ? ticket.addedAt + 600 * MS : member.commitAt(ticket);
            default -> member.commitAt(ticket);
        };
    }

    /** Most commit at once and some late. One that would outlast the overlap is beyond the promise, and rolls back. */
    private void commit(Write write) {
        long spare = write.ticket.addedAt + SimulatedGuard.OVERLAP.toNanos() - 100 * MS - clock.getAsLong();
        world.after(spare > 0 && world.oneIn(3) ? world.random.nextLong(spare) : 0, () -> {
            openWrites--;
            if (spare > 0 && !crashed) {
                world.commit(write.keys);
            }
        });
    }

    private void exchange() {
        inFlight = true;
        Request request = member.beginExchange();
        link.send(
                request,
                reply -> after(0, () -> {
                    inFlight = false;
                    if (reply == null) {
                        member.fail("no reply");
                    } else {
                        guard.learn(reply.hashes());
                        member.succeed(request, reply);
                        lookUpEveryRow();
                    }
                    step();
                }));
    }

    private void after(long delay, Runnable action) {
        world.after(delay, () -> {
            if (world.now() < pausedUntil) {
                after(pausedUntil - world.now(), action);
            } else if (!crashed) {
                action.run();
            }
        });
    }
}
