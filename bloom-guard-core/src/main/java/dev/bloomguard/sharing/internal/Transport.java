package dev.bloomguard.sharing.internal;

import java.io.IOException;

/** The way to the server that holds one guard's members and log. */
public interface Transport {

    /**
     * Runs one exchange atomically. One that fails may still run, later or twice.
     *
     * @throws IOException with a message that names the cause for an operator
     */
    Reply exchange(Request request) throws IOException;
}
