package dev.bloomguard.spring.internal.actuate;

import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.spring.BloomGuards;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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

/**
 * Lets an operator see, rebuild and stop guards.
 *
 * <p>Parameters are optional and errors are responses, because Boot hides the message of an exception by default. Boot
 * 3 knows an optional parameter only by Spring's own {@code Nullable}.
 */
@WebEndpoint(id = "bloomguard", defaultAccess = Access.READ_ONLY)
public class GuardEndpoint {

    private static final Log LOG = LogFactory.getLog(GuardEndpoint.class);
    private static final int STATUS_ACCEPTED = 202;

    private final BloomGuards guards;

    GuardEndpoint(BloomGuards guards) {
        this.guards = guards;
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

    /** The key is text, or a list of texts when the parameter is repeated. No answer or log line repeats it. */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> explain(
            @Selector String name, @Selector String action, @Nullable Object key) {
        return withGuard(name, guard -> {
            if (!action.equals("explain")) {
                return error(STATUS_NOT_FOUND, "GET offers only explain?key=... here. To rebuild, use POST.");
            }
            if (key == null) {
                return error(STATUS_BAD_REQUEST, "No key is given. Add ?key=..., once for each part of the key.");
            }
            return new WebEndpointResponse<>(Map.of("verdict", ((GuardAccess) guard).explain(key)));
        });
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> switchMode(@Selector String name, @Nullable String mode) {
        return withGuard(name, guard -> {
            for (GuardMode known : GuardMode.values()) {
                if (mode != null && known.name().equalsIgnoreCase(mode.strip())) {
                    guard.mode(known);
                    LOG.info("Guard '" + name + "' was switched to " + text(known) + " through the endpoint");
                    return new WebEndpointResponse<>(describe(guard));
                }
            }
            return error(STATUS_BAD_REQUEST, "The mode must be enforce, shadow or off, as in {\"mode\": \"off\"}.");
        });
    }

    /** Does not wait for the scan. The guard logs a failure, and retries. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> rebuild(@Selector String name, @Selector String action) {
        return withGuard(name, guard -> {
            if (!action.equals("rebuild") && !action.equals("rebuild-everywhere")) {
                return error(STATUS_NOT_FOUND, "POST offers only rebuild and rebuild-everywhere here.");
            }
            LOG.info("Guard '" + name + "' was asked to " + action + " through the endpoint");
            var unused = action.equals("rebuild") ? guard.rebuild() : guard.rebuildEverywhere();
            return new WebEndpointResponse<>(describe(guard), STATUS_ACCEPTED);
        });
    }

    private WebEndpointResponse<Map<String, Object>> withGuard(
            String name, Function<BloomGuard, WebEndpointResponse<Map<String, Object>>> operation) {
        List<String> names = guards.all().stream().map(BloomGuard::name).toList();
        return names.contains(name)
                ? operation.apply(guards.get(name))
                : error(STATUS_NOT_FOUND, "There is no guard of that name. The guards are " + names + ".");
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String message) {
        return new WebEndpointResponse<>(Map.of("error", message), status);
    }

    private static Map<String, Object> describe(BloomGuard guard) {
        GuardStatus status = guard.status();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("mode", text(status.mode()));
        fields.put("rejecting", status.rejecting());
        fields.put("reason", status.reason());
        fields.put("keys", status.keys());
        fields.put("bytes", status.bytes());
        fields.put("errorRate", status.errorRate());
        fields.put("rejected", status.rejected());
        fields.put("passed", status.passed());
        fields.put("open", status.open());
        fields.put("falsePositives", status.falsePositives());
        fields.put("wrongRejections", status.wrongRejections());
        fields.put("scans", status.scans());
        fields.put("scanMillis", status.scanTime().toMillis());
        fields.put("writerWaits", status.writerWaits());
        fields.put("writerWaitMillis", status.writerWaitTime().toMillis());
        return fields;
    }

    private static String text(GuardMode mode) {
        return mode.name().toLowerCase(Locale.ROOT);
    }
}
