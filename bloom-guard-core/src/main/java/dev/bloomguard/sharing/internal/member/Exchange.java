package dev.bloomguard.sharing.internal.member;

import static dev.bloomguard.sharing.internal.transport.Keyspace.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One call of exchange.lua: what a member sends, what the server answers, and how both are spelled. */
final class Exchange {

    private static final Script SCRIPT = Keyspace.script("primary.lua", "exchange.lua");

    /**
     * A member's half of an exchange.
     *
     * @param caller the member and its settings; if it is {@code promised}, it promises until that time
     * @param server the server of its last reply, or empty
     * @param epoch the epoch of its last reply, or empty
     * @param position the first entry of that epoch's log that it has not read
     * @param known the members of its last reply
     * @param hashes keys for the log
     * @param renew asks that every member scans again
     * @param leave asks to leave, which like a promise counts only in the caller's epoch
     * @param lease says that the caller will reject on the word of this exchange for one lease, so that writers must wait
     */
    @SuppressWarnings("ArrayRecordComponent") // Boxing a million hashes would cost more than it protects.
    record Request(
            Peer caller,
            Claim claim,
            String server,
            String epoch,
            long position,
            List<Peer> known,
            long[] hashes,
            boolean renew,
            boolean leave,
            boolean lease,
            Notices notices,
            long overlapMillis,
            MemberSettings settings) {}

    /**
     * The server's half of an exchange. Times are milliseconds on the server's clock.
     *
     * @param server names one run of one primary, and so one clock
     * @param position the first entry that the caller has not read
     * @param missedAt when the newest entry was written that was trimmed before the caller read it, or 0 if there is no gap
     * @param unread whether entries remain
     * @param hashes the keys in the entries read
     */
    @SuppressWarnings("ArrayRecordComponent") // Boxing a million hashes would cost more than it protects.
    record Reply(
            Outcome outcome,
            String server,
            String epoch,
            long now,
            long position,
            long missedAt,
            boolean unread,
            List<Peer> members,
            Notices notices,
            long[] hashes) {

        /** What a member knows before its first exchange. */
        static final Reply NONE = empty(Outcome.UNSETTLED);

        /** How the members stand after an exchange. */
        enum Outcome {
            /** Another process uses the caller's id. The server did nothing, and the rest of the reply means nothing. */
            ID_TAKEN,
            UNSETTLED,
            /** The epoch is older than a promise, and all members are promised and have the same settings. */
            SETTLED,
            /** Settled, and no member relies on an earlier exchange. It is said only in answer to a delivery of keys. */
            SETTLED_WITH_NO_LEASE
        }

        static Reply empty(Outcome outcome) {
            return new Reply(outcome, "", "", 0, 0, 0, false, List.of(), Notices.NONE, new long[0]);
        }

        boolean settled() {
            return outcome == Outcome.SETTLED || outcome == Outcome.SETTLED_WITH_NO_LEASE;
        }
    }

    /**
     * A member, as the server lists it.
     *
     * @param promised whether it has promised in this epoch, and that promise has not run out; otherwise it is overdue
     * @param until the end of its promise, or the time from which its give-up counts, in the server's milliseconds
     * @param format the id of its key format, or empty while it has none
     */
    record Peer(String id, boolean promised, long until, long giveUpMillis, long leaseMicros, String format) {

        /** Whether the two cannot rely on each other's keys. */
        boolean differsFrom(Peer other) {
            return leaseMicros != other.leaseMicros
                    || (!format.isEmpty() && !other.format.isEmpty() && !format.equals(other.format));
        }
    }

    /**
     * A caller's proof that its id is its own. The server accepts it if it has either stamp for that id, or none.
     *
     * @param held the stamp that the server is known to have had
     * @param next the stamp that it is to keep from now on
     */
    record Claim(String held, String next) {

        static final Claim NONE = new Claim("", "");

        boolean replacesStamp() {
            return !next.equals(held);
        }
    }

    /**
     * One value that all members of a guard should have. Whoever holds two keeps the later, so it does not matter how often
     * or how late a notice arrives, and any member can put back one that the server has lost.
     *
     * @param time when it was given, in the server's milliseconds
     * @param value one word, or empty if the notice withdraws the one before
     */
    record Notice(long time, String value) {

        static final Notice NONE = new Notice(0, "");
    }

    /**
     * What holds for a guard on every instance.
     *
     * @param mode the mode that an operator has set
     * @param careful when a member last found a row that was written around the guard, unless an operator has trusted it since
     */
    record Notices(Notice mode, Notice careful) {

        static final Notices NONE = new Notices(Notice.NONE, Notice.NONE);
    }

    private Exchange() {}

    static CompletableFuture<Reply> start(Keyspace keyspace, String guard, Request request) {
        return keyspace.start(call(keyspace.key("sharing", guard), request)).thenApply(Exchange::reply);
    }

    private static ScriptCall call(String key, Request request) {
        ByteBuffer hashes = ByteBuffer.allocate(Long.BYTES * request.hashes().length);
        hashes.asLongBuffer().put(request.hashes());
        return SCRIPT.call(
                List.of(key),
                line(request.caller()),
                request.server(),
                request.epoch(),
                request.position(),
                request.known().stream().map(Exchange::line).collect(joining()),
                hashes.array(),
                request.renew(),
                request.leave(),
                request.overlapMillis(),
                Long.BYTES * request.settings().chunkKeys(),
                request.settings().logBytes(),
                request.claim().held(),
                request.claim().next(),
                request.lease(),
                line(request.notices().mode()),
                line(request.notices().careful()));
    }

    private static Reply reply(List<Object> fields) {
        ByteBuffer packed = ByteBuffer.wrap((byte[]) fields.get(10));
        long[] hashes = new long[packed.remaining() / Long.BYTES];
        packed.asLongBuffer().get(hashes);
        return new Reply(
                Reply.Outcome.valueOf(text(fields.get(0))),
                text(fields.get(1)),
                text(fields.get(2)),
                (Long) fields.get(3),
                (Long) fields.get(4),
                (Long) fields.get(5),
                (Long) fields.get(6) == 1,
                text(fields.get(7)).lines().map(Exchange::peer).toList(),
                new Notices(notice(fields.get(8)), notice(fields.get(9))),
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

    private static String line(Notice notice) {
        return notice.time() + " " + notice.value();
    }

    private static Notice notice(Object field) {
        String[] words = text(field).split(" ", 2);
        return new Notice(Long.parseLong(words[0]), words[1]);
    }
}
