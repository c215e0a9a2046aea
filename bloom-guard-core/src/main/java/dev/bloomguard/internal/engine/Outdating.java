package dev.bloomguard.internal.engine;

/** Keeps the filter in doubt from a request to rebuild everywhere until a scan that began after it is complete. */
final class Outdating implements ScanWatcher {

    private final Doubts doubts;
    private long requests;

    Outdating(Doubts doubts) {
        this.doubts = doubts;
    }

    synchronized void outdate() {
        requests++;
        doubts.raise(Doubt.OUTDATED, "a rebuild was asked for everywhere, and is not complete yet");
    }

    @Override
    public synchronized Watch beginScan(NextFilter next) {
        long answered = requests;
        return () -> clearIfAllAre(answered);
    }

    private synchronized void clearIfAllAre(long answered) {
        if (requests == answered) {
            doubts.clear(Doubt.OUTDATED);
        }
    }
}
