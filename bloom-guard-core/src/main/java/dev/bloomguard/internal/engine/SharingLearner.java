package dev.bloomguard.internal.engine;

import dev.bloomguard.sharing.internal.Learner;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The guard, as the sharing protocol sees it. */
record SharingLearner(
        Settings settings,
        KeyHasher hasher,
        SourceQueries source,
        LiveFilter filter,
        ScanSchedule schedule,
        Modes modes,
        Carefulness carefulness)
        implements Learner {

    @Override
    public String name() {
        return settings.name();
    }

    @Override
    public Duration overlap() {
        return Duration.ofNanos(settings.overlap());
    }

    @Override
    public String formatId() {
        return hasher.sharedFormatId();
    }

    @Override
    public void learn(long[] hashes) {
        filter.addFromOthers(hashes);
    }

    @Override
    public void rebuild() {
        schedule.requestForNewGeneration();
    }

    @Override
    public void obeyMode(@Nullable String mode) {
        modes.obey(mode);
    }

    @Override
    public void turnCareful(Duration sinceCaught) {
        // A guard that cannot confirm would pass every key for a day. The rebuild that a catch brings has to do for it.
        if (source.canConfirm()) {
            carefulness.caught(sinceCaught.toNanos());
        }
    }

    @Override
    public void trustAgain() {
        if (carefulness.endWithNextScan()) {
            schedule.request(0);
        }
    }
}
