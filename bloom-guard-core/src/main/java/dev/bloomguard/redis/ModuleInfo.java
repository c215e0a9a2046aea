package dev.bloomguard.redis;

/**
 * What BF.INFO says of a filter. Each layer holds {@code expansion} times the keys of the one before.
 *
 * @param errorRate the rate for which it was reserved, or 0 if the server does not tell; only valkey-bloom does
 */
record ModuleInfo(long keys, long layers, long capacity, long bytes, long expansion, double errorRate) {

    /** Dragonfly's smallest layer holds less than twice this many keys, at any error rate. */
    private static final long SMALLEST_LAYER = 100;

    long firstCapacity() {
        long shares = 1;
        for (int i = 1; i < layers; i++) {
            shares = shares * expansion + 1;
        }
        return capacity / shares;
    }

    /** Dragonfly rounds each layer's bits up to a power of two, so each may hold nearly twice what was asked for. */
    boolean mayBeReservedFor(long wanted) {
        return firstCapacity() >= wanted
                && firstCapacity() < Math.scalb((double) Math.max(wanted, SMALLEST_LAYER), (int) layers);
    }

    /** The servers halve the rate for each layer, and a full layer has half of its bits set. */
    double estimateRate(double assumedRate) {
        double target = errorRate > 0 ? errorRate : assumedRate;
        double rate = 0;
        long left = keys;
        long room = firstCapacity();
        for (int i = 1; i <= layers && left > 0; i++, left -= room, room *= expansion) {
            double bitsPerKey = i - Math.log(target) / Math.log(2);
            rate += Math.pow(1 - Math.pow(0.5, (double) Math.min(left, room) / room), bitsPerKey);
        }
        return rate;
    }
}
