package dev.bloomguard.testservers;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Hands out loopback ports. */
final class Ports {
    static final String HOST = "127.0.0.1";

    private static final Set<Integer> TAKEN = ConcurrentHashMap.newKeySet();

    private Ports() {}

    /** Stays below the ephemeral range, so that no outgoing connection takes the port while its server restarts. */
    static int free() {
        return ThreadLocalRandom.current()
                .ints(1_000, 12_000, 32_000)
                .filter(port -> TAKEN.add(port) && canBind(port))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("Found no free port on " + HOST));
    }

    private static boolean canBind(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            return true;
        } catch (IOException inUse) {
            return false;
        }
    }
}
