package dev.bloomguard.sharing.internal;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a {@link Member} may tell the others now, and what keeps its guard from rejecting. */
final class Standing {

    private final Identity identity;
    private final Contact contact;
    private final Renewal renewal;
    private final ReadLease reader;
    private final long lease;
    private Coverage coverage;

    Standing(Identity identity, Contact contact, Renewal renewal, ReadLease reader, long lease, Coverage coverage) {
        this.identity = identity;
        this.contact = contact;
        this.renewal = renewal;
        this.reader = reader;
        this.lease = lease;
        this.coverage = coverage;
    }

    void cover(Coverage latest) {
        coverage = latest;
    }

    /** A reader may go on rejecting for one lease after the last moment of a promise. */
    long coveredUntil() {
        return coverage.until() - lease;
    }

    boolean isInTouch() {
        return identity.hasJoined() && !contact.isFailing();
    }

    /** Leaving, like promising, tells the others that they have all of this member's keys. */
    boolean mayLeave() {
        return isInTouch() && !renewal.hasLostKeys();
    }

    boolean mayPromise(long now) {
        return mayLeave() && now < coveredUntil();
    }

    boolean isOverdue() {
        return !isListedAs(Peer::promised);
    }

    boolean isListed() {
        return isListedAs(any -> true);
    }

    private boolean isListedAs(Predicate<Peer> test) {
        for (Peer peer : contact.last().members()) {
            if (peer.id().equals(identity.id())) {
                return test.test(peer);
            }
        }
        return false;
    }

    /** Whether the members are unlikely to settle within the time that a scan would wait for that. */
    boolean isStuck(long now) {
        return contact.isCutOff(now) || isKeptWaitingByRoster(now);
    }

    private boolean isKeptWaitingByRoster(long now) {
        return coverage.trouble() != null && now >= coveredUntil();
    }

    /** What an operator should hear of, because it lasts: the server's fault or another instance's. */
    @Nullable
    String trouble(long now) {
        String fault = contact.fault(now);
        if (fault != null) {
            return fault;
        }
        if (renewal.hasLostKeys()) {
            return Reasons.LOSS;
        }
        if (isKeptWaitingByRoster(now)) {
            return coverage.trouble();
        }
        return reader.awaitsTrimmedRows(now) ? Reasons.GAP : Reasons.lasting(contact.last());
    }

    /** Why a filter of this generation cannot reject, or null. */
    @Nullable
    String doubt(long generation, long now) {
        if (reader.grant(generation) != null && !contact.isCutOff(now)) {
            return null;
        }
        String trouble = trouble(now);
        if (trouble != null) {
            return trouble;
        }
        return reader.mayScan() && contact.last().settled() ? Reasons.STALE : Reasons.SETTLING;
    }
}
