package dev.bloomguard.redis.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * Why a call for a guard failed, in the same words for every client. The message is fit for a guard's status. The
 * client's own exception is not kept as the cause, because it may quote the call's arguments.
 */
public final class ScriptFailure extends IOException {

    /** The failures that a caller may want to tell apart. */
    public enum Kind {
        TIMED_OUT,
        OUT_OF_MEMORY,
        /** The user's ACL does not allow a command or a key. */
        REFUSED,
        OTHER
    }

    private static final long serialVersionUID = 1;

    private static final Pattern OUT_OF_MEMORY = Pattern.compile("\\bOOM\\b|used memory > 'maxmemory'");
    private static final Pattern REFUSED =
            Pattern.compile("NOPERM|ACL failure|user executing the script can't|has no permissions");

    /** Redis appends the script's digest or a command's arguments to an error, and Redisson the whole call. */
    private static final Pattern DETAILS = Pattern.compile(
            "(?is)[.,]*( for)? (script|channel|command|node source|params|with args beginning with): .*");

    private final Kind kind;

    private ScriptFailure(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }

    public Kind kind() {
        return kind;
    }

    /**
     * Gives a client's reply the form that {@link ScriptClient#startForGuard} promises. If the time runs out, the reply is
     * cancelled, so that a call which has not been sent yet need never be.
     */
    public static <T> CompletableFuture<T> within(Duration timeOut, CompletableFuture<T> reply) {
        CompletableFuture<T> bounded = new CompletableFuture<>();
        var unused = reply.copy()
                .orTimeout(timeOut.toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((value, failure) -> {
                    if (failure == null) {
                        bounded.complete(value);
                    } else {
                        reply.cancel(false);
                        bounded.completeExceptionally(of(failure, timeOut));
                    }
                });
        return bounded;
    }

    /** The failure behind a future's exception. Any other is named by its class alone, since its message might quote a key. */
    public static ScriptFailure from(Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        return cause instanceof ScriptFailure failure
                ? failure
                : new ScriptFailure(
                        Kind.OTHER, "sharing failed with " + cause.getClass().getName());
    }

    /** What Redis or the client first said of a failure, without the call that it may quote. */
    public static String reason(Throwable failure) {
        Throwable cause = rootCause(failure);
        return cause.getMessage() == null
                ? cause.getClass().getSimpleName()
                : DETAILS.matcher(cause.getMessage()).replaceFirst("");
    }

    /** Whether Redis did not run a call because it does not know the script by its digest. */
    public static boolean isUnknownScript(Throwable failure) {
        return reason(failure).startsWith("NOSCRIPT");
    }

    private static ScriptFailure of(Throwable failure, Duration timeOut) {
        // Every client has time-out exceptions of its own, and names them so.
        Throwable cause = rootCause(failure);
        if (cause.getClass().getName().endsWith("TimeoutException")) {
            return new ScriptFailure(Kind.TIMED_OUT, "Redis did not answer within " + timeOut.toMillis() + " ms");
        }
        String reason = reason(cause);
        if (OUT_OF_MEMORY.matcher(reason).find()) {
            return new ScriptFailure(Kind.OUT_OF_MEMORY, "Redis is out of memory (OOM) and refuses writes");
        }
        return new ScriptFailure(REFUSED.matcher(reason).find() ? Kind.REFUSED : Kind.OTHER, "Redis failed: " + reason);
    }

    private static Throwable rootCause(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause;
    }
}
