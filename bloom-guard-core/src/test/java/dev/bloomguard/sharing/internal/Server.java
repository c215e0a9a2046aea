package dev.bloomguard.sharing.internal;

/** One guard's exchange as a plain call, which throws {@link Transport.Failure}. */
public interface Server {

    Reply exchange(Request request);
}
