package dev.bloomguard.sharing.internal;

import java.util.function.Supplier;

/**
 * The id under which a {@link Member} is listed, and its proof that nobody else uses that id.
 *
 * <p>Processes that are restored from one checkpoint have the same id, and even the same random numbers. Only their clock
 * readings differ. So whenever a member has the server store something, it also replaces a stamp with a new reading. The
 * server turns away a caller that does not know the latest stamp, and that caller takes another id.
 */
final class Identity {

    private final Supplier<String> ids;
    private String id;
    private Claim claim = Claim.NONE;
    private boolean joined;
    private long joinBy;

    Identity(Supplier<String> ids, long now) {
        this.ids = ids;
        id = ids.get();
        joinBy = now + Timing.JOIN;
    }

    String id() {
        return id;
    }

    /** A new stamp is sent until a reply shows that it has arrived, so that a lost reply does not look like a twin. */
    Claim claim(boolean stores, long now) {
        if (stores && !claim.replacesStamp()) {
            String reading = Long.toString(now, Character.MAX_RADIX);
            claim = new Claim(claim.held(), reading.equals(claim.held()) ? reading + "+" : reading);
        }
        return claim;
    }

    /** The id may have been replaced while the request was on its way, and then the reply says nothing of the new one. */
    void succeed(Request request) {
        joined = request.caller().id().equals(id);
        if (joined) {
            claim = new Claim(claim.next(), claim.next());
        }
    }

    boolean hasJoined() {
        return joined;
    }

    /** Until when a write waits for the other members to hear of this one. */
    long joinedBy(long now) {
        return joined ? now : joinBy;
    }

    void joinAgain(long now) {
        joined = false;
        joinBy = now + Timing.JOIN;
    }

    void joinUnderNewId(long now) {
        id = ids.get();
        claim = Claim.NONE;
        joinAgain(now);
    }
}
