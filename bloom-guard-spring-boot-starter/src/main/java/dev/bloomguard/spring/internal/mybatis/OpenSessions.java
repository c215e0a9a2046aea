package dev.bloomguard.spring.internal.mybatis;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/** The MyBatis sessions that have taken a connection on each thread. Spring does not know those that code opens itself. */
final class OpenSessions {

    /** Weak, because a session may be left unclosed; synchronized, because another thread may close it. */
    private static final ThreadLocal<Set<WatchedSession>> OF_THREAD = new ThreadLocal<>();

    private OpenSessions() {}

    /** Returns what takes the session out again. */
    static Runnable add(WatchedSession session) {
        Set<WatchedSession> known = OF_THREAD.get();
        Set<WatchedSession> sessions =
                known != null ? known : Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>(2)));
        OF_THREAD.set(sessions);
        sessions.add(session);
        return () -> sessions.remove(session);
    }

    static boolean anyHoldsAConnection() {
        Set<WatchedSession> sessions = OF_THREAD.get();
        return sessions != null && !sessions.isEmpty();
    }

    static boolean anyHoldsABatch() {
        Set<WatchedSession> sessions = OF_THREAD.get();
        if (sessions == null) {
            return false;
        }
        synchronized (sessions) {
            return !sessions.isEmpty() && sessions.stream().anyMatch(WatchedSession::holdsABatch);
        }
    }
}
