package dev.bloomguard.sharing.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** For a long run, set {@code -Dsimulation.seeds=10000}. */
class SimulationTest {

    private static final int SEEDS = Integer.getInteger("simulation.seeds", 100);
    private static final int FAULTS = 12;

    @Test
    void noCommittedRowIsRejectedAndProtectionReturns() {
        long rows = 0;
        for (long seed = 0; seed < SEEDS; seed++) {
            Simulation simulation = new Simulation(seed, Rule.NONE).run(FAULTS);
            boolean heals = simulation.heals();
            World world = simulation.world;

            assertThat(world.wrongRejections)
                    .as("seed %d: %s", seed, world.history)
                    .isZero();
            assertThat(heals).as("seed %d heals: %s", seed, world.history).isTrue();
            assertThat(world.confirmations).isPositive();
            rows += world.rows.size();
        }
        System.out.printf("Simulated %d faults and %d rows%n", SEEDS * FAULTS, rows);
    }

    /** On the seeds that pass with every rule in place. */
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void rowsAreRejectedWithout(Rule rule) {
        assertThat(LongStream.range(0, SEEDS)
                        .filter(seed -> new Simulation(seed, rule).run(FAULTS).world.wrongRejections > 0)
                        .findFirst())
                .isPresent();
    }

    @Test
    void aSeedGivesTheSameRun() {
        World first = new Simulation(7, Rule.NONE).run(FAULTS).world;
        World second = new Simulation(7, Rule.NONE).run(FAULTS).world;

        assertThat(second.history).isEqualTo(first.history);
        assertThat(second.rows).isEqualTo(first.rows);
        assertThat(second.confirmations).isEqualTo(first.confirmations);
    }
}
