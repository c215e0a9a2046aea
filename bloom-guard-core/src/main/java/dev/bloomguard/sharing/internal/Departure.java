package dev.bloomguard.sharing.internal;

/** How far a {@link Member} is on its way out. */
final class Departure {

    private enum Stage {
        /** The guard is not closed. */
        STAYING,
        /** It asks to leave at {@code leaveAt}, once all its keys are delivered. */
        LEAVING,
        /** It has asked to leave, and that request may reach the server at any time. */
        ASKED,
        /** It was closed during a write. It delivers what it has and falls silent, so that the others see it go overdue. */
        FALLING_SILENT
    }

    private Stage stage = Stage.STAYING;
    private long leaveAt;

    void close(boolean writesAreOpen, long now) {
        leaveAt = now;
        stage = writesAreOpen ? Stage.FALLING_SILENT : Stage.LEAVING;
    }

    /** A write came after the close, so the member stays for as long as that write may be open. */
    void postponeUntil(long time) {
        leaveAt = time;
        stage = Stage.LEAVING;
    }

    void noteAsked() {
        stage = Stage.ASKED;
    }

    /** The request to leave was made under an id that the member no longer has. */
    void forgetAsking() {
        stage = hasAsked() ? Stage.LEAVING : stage;
    }

    boolean isClosed() {
        return stage != Stage.STAYING;
    }

    boolean hasAsked() {
        return stage == Stage.ASKED;
    }

    boolean isTimeToLeave(long now) {
        return (stage == Stage.LEAVING || stage == Stage.ASKED) && now >= leaveAt;
    }

    /** Whether a closed member has nothing more to send, or has tried for long enough. */
    boolean isOver(long now, boolean keysAreWaiting, boolean listed, boolean failing) {
        if (stage == Stage.STAYING || now < leaveAt) {
            return false;
        }
        boolean done = stage == Stage.FALLING_SILENT ? !keysAreWaiting : hasAsked() && !listed;
        return done || failing || now >= leaveAt + Timing.CLOSE;
    }
}
