package dev.bloomguard.internal.engine;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Delivery;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import dev.bloomguard.sharing.internal.Voucher;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Sharing whose answers a test sets, and which lets the test act in the middle of a decision. */
final class ScriptedSharing implements Sharing, Voucher, Announcer {

    final List<List<Long>> announced = new ArrayList<>();
    Learner learner;
    String trouble;
    Runnable whileVouching = () -> {};
    int rebuildsEverywhere;
    int catches;

    @Override
    public Membership join(Learner joining, Scheduler scheduler) {
        learner = joining;
        return new Membership(this, this);
    }

    @Override
    public boolean isReadyForScan(long waited) {
        return true;
    }

    @Override
    public long beginScan() {
        return 0;
    }

    @Override
    public boolean vouches(long generation, boolean mayWait) {
        Runnable once = whileVouching;
        whileVouching = () -> {};
        once.run();
        return trouble == null;
    }

    @Override
    public String doubt(long generation) {
        return trouble;
    }

    @Override
    public Delivery announce(List<long[]> hashes) {
        announced.add(hashes.stream().flatMapToLong(Arrays::stream).boxed().toList());
        return () -> {};
    }

    @Override
    public void rebuildEverywhere() {
        rebuildsEverywhere++;
    }

    @Override
    public void announceCaught() {
        catches++;
    }
}
