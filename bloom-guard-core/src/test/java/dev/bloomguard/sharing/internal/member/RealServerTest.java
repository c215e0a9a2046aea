package dev.bloomguard.sharing.internal.member;

import dev.bloomguard.redis.Fleet;
import dev.bloomguard.redis.internal.RedissonScriptClient;
import dev.bloomguard.redis.internal.ScriptFailure;
import dev.bloomguard.sharing.internal.roster.RosterCall;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterReply;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterRequest;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import dev.bloomguard.testservers.RedisServer;
import dev.bloomguard.testservers.RedisServer.Flavor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.redisson.api.RedissonClient;

/** Holds the Lua scripts to the same contracts as the simulated server. */
class RealServerTest {

    private static final String KEY = "test:sharing:users";

    /** A server's clock cannot be moved, so this moves the times in the hash. */
    private static final String AGE = """
            local function older(time) return string.format('%d', time - ARGV[1]) end
            local fields = redis.call('HGETALL', KEYS[1])
            for i = 1, #fields, 2 do
              local name, value = fields[i], fields[i + 1]
              if name == 'members' or name == 'instances' then
                value = string.gsub(value, '(%S+ %a+ )(%d+)([^\\n]*)', function(a, t, b) return a .. older(t) .. b end)
              elseif name == 'born' or (name == 'need' and value ~= '0') or (tonumber(name) and #name < 40) then
                value = string.gsub(value, '^%d+', older)
              end
              redis.call('HSET', KEYS[1], name, value)
            end
            """;

    private static Flavor running;
    private static RedisServer redis;
    private static RedissonClient client;

    @AfterAll
    static void stop() {
        if (running != null) {
            client.shutdown();
            redis.close();
            running = null;
        }
    }

    @Nested
    class OnRedis7 extends OnAServer {
        OnRedis7() {
            super(Flavor.REDIS_7);
        }
    }

    @Nested
    class OnRedis8 extends OnAServer {
        OnRedis8() {
            super(Flavor.REDIS_8);
        }
    }

    @Nested
    class OnValkey extends OnAServer {
        OnValkey() {
            super(Flavor.VALKEY);
        }
    }

    abstract static class OnAServer extends ExchangeContract implements RosterContract {

        private final Flavor flavor;

        OnAServer(Flavor flavor) {
            this.flavor = flavor;
        }

        @BeforeEach
        void start() {
            if (running != flavor) {
                stop();
                redis = RedisServer.start(flavor, "enable-debug-command local");
                client = Fleet.connect(Fleet.single(redis.address()));
                running = flavor;
            }
            flush();
        }

        @Override
        protected Server server() {
            return request -> call(keyspace -> Exchange.start(keyspace, "users", request));
        }

        @Override
        public RosterReply list(RosterRequest request) {
            return call(keyspace -> RosterCall.list(keyspace, "shop", request));
        }

        /** Retries a time-out of a slow machine, which is safe because a call may always run twice. */
        private static <R> R call(Function<Keyspace, CompletableFuture<R>> call) {
            for (int attempt = 1; ; attempt++) {

                CompletableFuture<R> reply = call.apply(new Keyspace(new RedissonScriptClient(client), "test"));

                try {
                    return reply.join();
                } catch (CompletionException failure) {
                    if (attempt == 20 || !failure.getMessage().contains("did not answer")) {
                        throw new Server.Failure(ScriptFailure.from(failure).getMessage());
                    }
                }
            }
        }

        @Override
        public void age(long millis) {
            redis.cli("EVAL", AGE, "1", KEY, Long.toString(millis));
            redis.cli("EVAL", AGE, "1", "test:roster:shop", Long.toString(millis));
        }

        @Override
        public void flush() {
            redis.cli("FLUSHALL");
        }

        @Override
        public void promote() {
            redis.cli("DEBUG", "CHANGE-REPL-ID");
        }

        @Override
        protected Runnable backUp() {
            redis.cli("COPY", KEY, "backup");
            return () -> redis.cli("RENAME", "backup", KEY);
        }

        @Override
        protected void refuseWrites(boolean refuse) {
            redis.cli("CONFIG", "SET", "maxmemory", refuse ? "1" : "0");
        }
    }
}
