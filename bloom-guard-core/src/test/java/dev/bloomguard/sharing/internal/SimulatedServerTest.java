package dev.bloomguard.sharing.internal;

class SimulatedServerTest extends ExchangeContract {

    private long now = 1_800_000_000_000L;
    private SimulatedServer server = new SimulatedServer("first", () -> now++, Rule.NONE);

    @Override
    protected Transport server() {
        return server;
    }

    @Override
    protected void age(long millis) {
        server.age(millis);
    }

    @Override
    protected void flush() {
        server.flush();
    }

    @Override
    protected void promote() {
        server = server.copy("second", () -> now++);
    }

    @Override
    protected Runnable backUp() {
        SimulatedServer backup = server.copy("backup", () -> now);
        return () -> server.load(backup);
    }

    @Override
    protected void refuseWrites(boolean refuse) {
        server.full = refuse;
    }
}
