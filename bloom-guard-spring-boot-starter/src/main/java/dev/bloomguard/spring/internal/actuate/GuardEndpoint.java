package dev.bloomguard.spring.internal.actuate;

import static dev.bloomguard.spring.internal.actuate.GuardActuatorAutoConfiguration.spelled;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.source.SourceException;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;
import org.springframework.util.MimeType;

/**
 * Lets an operator see, rebuild and stop guards.
 *
 * <p>Parameters are optional and errors are responses, because Boot hides the message of an exception by default. Boot
 * 3 knows an optional parameter only by Spring's own {@code Nullable}.
 */
@WebEndpoint(id = "bloomguard", defaultAccess = Access.READ_ONLY)
public class GuardEndpoint {

    static final String ACCESS = "management.endpoint.bloomguard.access";

    private static final Log LOG = LogFactory.getLog(GuardEndpoint.class);
    private static final int STATUS_ACCEPTED = 202;
    private static final int STATUS_METHOD_NOT_ALLOWED = 405;
    private static final int STATUS_CONFLICT = 409;
    private static final String MODES = "The mode must be enforce, shadow or off, as in {\"mode\": \"off\"}.";
    private static final String MODE_EVERYWHERE = "mode-everywhere";

    /** Clearing takes a word of its own, because Boot shows a misspelt field as a missing one. */
    private static final String CONFIGURED = "configured";

    private static final String HOW_TO_CLEAR =
            " The mode " + CONFIGURED + " sends each instance back to its own setting.";

    private static final Map<String, Function<BloomGuard, Future<?>>> SCANS = Map.of(
            "rebuild", BloomGuard::rebuild,
            "rebuild-everywhere", BloomGuard::rebuildEverywhere,
            "trust", BloomGuard::trustAgain);

    private final BloomGuards guards;
    private final boolean writable;

    /** @param writable false to refuse writes on a Boot that cannot do so itself */
    public GuardEndpoint(BloomGuards guards, boolean writable) {
        this.guards = guards;
        this.writable = writable;
    }

    @ReadOperation
    public Map<String, Object> guards() {
        Map<String, Object> byName = new LinkedHashMap<>();
        guards.all().forEach(guard -> byName.put(guard.name(), describe(guard)));
        return Map.of("guards", byName);
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> guard(@Selector String name) {
        return withGuard(name, guard -> new WebEndpointResponse<>(describe(guard)));
    }

    /** The log's scripts are plain text, so that each can be saved as a migration. */
    @ReadOperation
    public WebEndpointResponse<?> read(@Selector String name, @Selector String action, @Nullable Object key) {
        if (action.matches("log-(removal-)?script")
                && names().contains(name)
                && guards instanceof GuardRegistry registry) {
            try {
                return new WebEndpointResponse<>(
                        registry.logScript(name, action.contains("removal")), new MimeType("text", "plain", UTF_8));
            } catch (IllegalStateException | SourceException unserved) {
                return error(STATUS_CONFLICT, String.valueOf(unserved.getMessage()));
            }
        }
        return explain(name, action, key);
    }

    /** The key is text, or a list of texts when the parameter is repeated. No answer or log line repeats it. */
    public WebEndpointResponse<Map<String, Object>> explain(String name, String action, @Nullable Object key) {
        return withGuard(name, guard -> {
            if (!action.equals("explain")) {
                return error(
                        STATUS_NOT_FOUND,
                        "GET offers only explain?key=..., log-script and log-removal-script here. To rebuild, use POST.");
            }
            if (key == null) {
                return error(STATUS_BAD_REQUEST, "No key is given. Add ?key=..., once for each part of the key.");
            }
            return new WebEndpointResponse<>(
                    Map.of("verdict", ((GuardParts) guard).diagnosis().explain(key)));
        });
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> switchMode(@Selector String name, @Nullable String mode) {
        return changeGuard(name, guard -> {
            GuardMode known = modeNamed(mode);
            if (known == null) {
                return error(STATUS_BAD_REQUEST, MODES);
            }
            guard.mode(known);
            LOG.info("Guard '" + name + "' was switched to " + spelled(known) + " through the endpoint");
            return new WebEndpointResponse<>(describe(guard));
        });
    }

    /** Does not wait for the scan. The guard logs a failure, and retries. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> act(@Selector String name, @Selector String action) {
        return changeGuard(name, guard -> {
            Function<BloomGuard, Future<?>> scan = SCANS.get(action);
            if (scan != null) {
                LOG.info("Guard '" + name + "' was asked to " + action + " through the endpoint");
                var unused = scan.apply(guard);
                return new WebEndpointResponse<>(describe(guard), STATUS_ACCEPTED);
            }
            return action.equals(MODE_EVERYWHERE)
                    ? error(STATUS_BAD_REQUEST, MODES + HOW_TO_CLEAR + " Send it as application/json.")
                    : error(
                            STATUS_NOT_FOUND,
                            "POST offers only rebuild, rebuild-everywhere, trust and mode-everywhere here.");
        });
    }

    /**
     * The same route for a request with a JSON body. Boot refuses any other request to an operation that has a body, so
     * a rebuild without one needs the operation above.
     */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> actWithBody(
            @Selector String name, @Selector String action, @Nullable String mode) {
        return action.equals(MODE_EVERYWHERE)
                ? changeGuard(name, guard -> switchEverywhere(guard, mode))
                : act(name, action);
    }

    private static WebEndpointResponse<Map<String, Object>> switchEverywhere(BloomGuard guard, @Nullable String mode) {
        GuardMode known = modeNamed(mode);
        if (known == null && (mode == null || !mode.strip().equalsIgnoreCase(CONFIGURED))) {
            return error(STATUS_BAD_REQUEST, MODES + HOW_TO_CLEAR);
        }
        try {
            // The guard gives up on Redis within seconds.
            ((GuardParts) guard).modeEverywhere(known).join();
        } catch (CompletionException notStored) {
            Throwable cause = Objects.requireNonNullElse(notStored.getCause(), notStored);
            return error(
                    cause instanceof UnsupportedOperationException ? STATUS_CONFLICT : STATUS_SERVICE_UNAVAILABLE,
                    String.valueOf(cause.getMessage()));
        }
        LOG.info("Guard '" + guard.name() + "' was switched to "
                + (known == null ? "its configured mode" : spelled(known))
                + " on every instance through the endpoint");
        return new WebEndpointResponse<>(describe(guard));
    }

    @Nullable
    private static GuardMode modeNamed(@Nullable String mode) {
        return Arrays.stream(GuardMode.values())
                .filter(known -> mode != null && known.name().equalsIgnoreCase(mode.strip()))
                .findFirst()
                .orElse(null);
    }

    private WebEndpointResponse<Map<String, Object>> changeGuard(
            String name, Function<BloomGuard, WebEndpointResponse<Map<String, Object>>> operation) {
        return writable
                ? withGuard(name, operation)
                : error(STATUS_METHOD_NOT_ALLOWED, "The endpoint is read-only. Set " + ACCESS + " to unrestricted.");
    }

    private WebEndpointResponse<Map<String, Object>> withGuard(
            String name, Function<BloomGuard, WebEndpointResponse<Map<String, Object>>> operation) {
        return names().contains(name)
                ? operation.apply(guards.get(name))
                : error(STATUS_NOT_FOUND, "There is no guard of that name. The guards are " + names() + ".");
    }

    private List<String> names() {
        return guards.all().stream().map(BloomGuard::name).toList();
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }

    private static Map<String, Object> describe(BloomGuard guard) {
        GuardStatus status = guard.status();
        Diagnosis diagnosis = ((GuardParts) guard).diagnosis();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("mode", spelled(status.mode()));
        fields.put("rejecting", status.rejecting());
        fields.put("careful", status.careful());
        fields.put("reason", status.reason());
        fields.put("way", diagnosis.way());
        fields.put("keys", status.keys());
        fields.put("bytes", status.bytes());
        fields.put("errorRate", status.errorRate());
        fields.put("rejected", status.rejected());
        fields.put("confirmed", status.confirmed());
        fields.put("passed", status.passed());
        fields.put("open", status.open());
        fields.put("openByCause", openByCause(diagnosis));
        fields.put("confirmations", diagnosis.statements());
        fields.put("logReads", diagnosis.logReads());
        diagnosis.logBehind().ifPresent(behind -> fields.put("logBehindMillis", behind.toMillis()));
        fields.put("falsePositives", status.falsePositives());
        fields.put("wrongRejections", status.wrongRejections());
        fields.put("scans", status.scans());
        fields.put("scanFailures", diagnosis.failedScans());
        fields.put("scanMillis", status.scanTime().toMillis());
        fields.put("writerWaits", status.writerWaits());
        fields.put("writerWaitMillis", status.writerWaitTime().toMillis());
        return fields;
    }

    private static Map<String, Long> openByCause(Diagnosis diagnosis) {
        Map<String, Long> counts = new LinkedHashMap<>();
        for (OpenCause cause : OpenCause.values()) {
            counts.put(spelled(cause), diagnosis.open(cause));
        }
        return counts;
    }
}
