package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SeparateJvmsTest {

    @Test
    void keysCrossBetweenJvmsAndAKilledOneTakesNoRowWithIt() {
        try (RedisServer redis = RedisServer.start();
                Fleet fleet = new Fleet("accounts");
                ChildJvm child = ChildJvm.start(OtherInstance.class, redis.address())) {
            BloomGuard guard = fleet.start(Fleet.single(redis.address()));
            child.awaitLine("rejecting now");
            fleet.awaitProtection();
            for (int i = 0; i < 20; i++) {
                long theirs = fleet.newKey();
                child.send("add " + theirs);
                child.awaitLine("added " + theirs + ";");
                fleet.commit(theirs);

                long ours = fleet.write(guard);
                child.send("check " + ours);
                assertThat(child.awaitLine("checked " + ours + ";")).endsWith("true");
            }

            // The child commits a row that Redis never hears of, and dies with the key in its outbox.
            redis.cli("ACL", "SETUSER", "default", "-info");
            long unannounced = fleet.newKey();
            child.send("add " + unannounced);
            child.awaitLine("added " + unannounced + ";");
            fleet.commit(unannounced);
            child.kill();
            fleet.awaitRebuildAfter(() -> redis.cli("ACL", "SETUSER", "default", "+info"));

            fleet.assertHealed();
            assertThat(redis.cli("HGET", "bloom-guard:sharing:accounts", "members")
                            .lines())
                    .hasSize(1);
        }
    }

    /** Adds and checks the keys that it is sent. Its own scans find no rows. */
    public static final class OtherInstance {

        public static void main(String[] args) throws IOException {
            Fleet fleet = new Fleet("accounts");
            BloomGuard guard =
                    fleet.start(fleet.sharing(Fleet.single(args[0])).giveUp(Duration.ofSeconds(4)), builder -> builder);
            fleet.awaitProtection();
            System.out.println("rejecting now");
            BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String command; (command = commands.readLine()) != null; ) {
                long key = Long.parseLong(command.substring(command.indexOf(' ') + 1));
                if (command.startsWith("add")) {
                    guard.add(key);
                    System.out.println("added " + key + ";");
                } else {
                    System.out.println("checked " + key + "; " + guard.mightExist(key));
                }
            }
        }

        private OtherInstance() {}
    }
}
