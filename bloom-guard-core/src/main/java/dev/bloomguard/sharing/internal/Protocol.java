package dev.bloomguard.sharing.internal;

import dev.bloomguard.internal.runtime.Scheduler;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The sharing protocol, set up for one server. To read it, start with {@link Member}, which has the rules, and go on to
 * {@link RunningMember} and {@link ExchangeLoop}, which run them.
 *
 * @param refusal makes the exception for a write that was not acknowledged, or is null to accept such writes
 * @param roster the roster in which the guards are listed, or null if the instance keeps none
 */
public record Protocol(
        Transport transport,
        ProtocolSettings settings,
        @Nullable Function<String, RuntimeException> refusal,
        @Nullable Roster roster) {

    /** Makes a guard a member. Waits a bounded time for the server, and never fails. */
    public Membership join(Learner learner, Scheduler scheduler) {
        ExchangeLoop loop = scheduler.shared(ExchangeLoop.class, ExchangeLoop::new);
        Coverage coverage = roster == null ? Coverage.UNCHECKED : Coverage.UNKNOWN;
        RunningMember running = new RunningMember(learner, settings, coverage, transport, loop);
        if (roster != null) {
            roster.add(learner.name(), running, transport, loop, settings);
        }
        running.join();
        return new Membership(
                new MemberVoucher(running, settings), new MemberAnnouncer(learner.name(), running, refusal));
    }
}
