package dev.bloomguard.sharing.internal.roster;

import static dev.bloomguard.sharing.internal.transport.Keyspace.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The calls of roster.lua and sharers.lua, with the order and the spelling of their arguments and answers. */
public final class RosterCall {

    private static final Script ROSTER = Keyspace.script("primary.lua", "roster.lua");
    private static final Script SHARERS = Keyspace.script("sharers.lua");

    /**
     * An instance's line for the roster of its application.
     *
     * @param guards the names of the guards that it shares; over time, names are only added
     * @param giveUpMillis how long it counts as running once it has fallen silent
     */
    public record RosterRequest(String id, Stage stage, Set<String> guards, long giveUpMillis) {}

    /** Where an instance is in its life. */
    public enum Stage {
        /** It reads the roster, but its list of guards is not complete, and it does not write yet. */
        STARTING,
        RUNNING,
        /** It has left, or has been silent for its give-up. */
        GONE
    }

    /**
     * The roster of an application. Times are milliseconds on the server's clock.
     *
     * @param edition changes whenever the roster may have lost a line
     * @param born when this edition began
     * @param forgotten when the last instance went whose line has been dropped since, or 0
     * @param others the instances whose guards differ from the caller's
     */
    public record RosterReply(String edition, long now, long born, long forgotten, List<Entry> others) {}

    /**
     * One instance.
     *
     * @param at when it last called, or when it went
     */
    public record Entry(String id, Stage stage, long at, long giveUpMillis, Set<String> guards) {}

    private RosterCall() {}

    /** Whether a live instance in the roster shares any guard. It stores nothing. */
    static CompletableFuture<Boolean> lookForSharers(Keyspace keyspace, String application) {
        ScriptCall call = SHARERS.call(List.of(keyspace.key("roster", application)));
        return keyspace.start(call).thenApply(fields -> (Long) fields.get(0) == 1);
    }

    /** Lists the instance, and reads the lines of the others. */
    public static CompletableFuture<RosterReply> list(Keyspace keyspace, String application, RosterRequest request) {
        ScriptCall call = ROSTER.call(
                List.of(keyspace.key("roster", application)),
                request.id(),
                request.stage().name().toLowerCase(Locale.ROOT),
                request.giveUpMillis(),
                request.guards().size(),
                request.guards().stream()
                        .map(guard -> URLEncoder.encode(guard, UTF_8) + "\n")
                        .sorted()
                        .collect(joining()));
        return keyspace.start(call).thenApply(RosterCall::reply);
    }

    /** After the lines of the instances come the lists of guards, each once and behind its digest. */
    private static RosterReply reply(List<Object> fields) {
        Map<String, Set<String>> lists = new HashMap<>();
        for (int i = 5; i < fields.size(); i += 2) {
            lists.put(
                    text(fields.get(i)),
                    text(fields.get(i + 1))
                            .lines()
                            .map(guard -> URLDecoder.decode(guard, UTF_8))
                            .collect(toUnmodifiableSet()));
        }
        List<Entry> others = text(fields.get(4))
                .lines()
                .map(line -> line.split(" ", -1))
                .map(words -> new Entry(
                        words[0],
                        Stage.valueOf(words[1].toUpperCase(Locale.ROOT)),
                        Long.parseLong(words[2]),
                        Long.parseLong(words[3]),
                        requireNonNull(lists.get(words[5]))))
                .toList();
        return new RosterReply(
                text(fields.get(0)), (Long) fields.get(1), (Long) fields.get(2), (Long) fields.get(3), others);
    }
}
