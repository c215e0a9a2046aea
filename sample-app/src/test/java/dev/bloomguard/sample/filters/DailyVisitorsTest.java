package dev.bloomguard.sample.filters;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.LocalDate;
import org.junit.jupiter.api.Test;

class DailyVisitorsTest {
    private static final LocalDate DAY = LocalDate.of(2024, 2, 29);

    private final DailyVisitors visitors = new DailyVisitors(new LocalFilters());

    @Test
    void countsEachVisitorOnce() {
        for (int visit = 0; visit < 150_000; visit++) {
            visitors.visit(DAY, "visitor-" + visit % 50_000);
        }

        assertThat(visitors.count(DAY)).isCloseTo(50_000, withinPercentage(1));
    }

    @Test
    void eachDayStartsAfresh() {
        assertThat(visitors.visit(DAY, "visitor")).isTrue();
        assertThat(visitors.visit(DAY, "visitor")).isFalse();

        assertThat(visitors.count(DAY.plusDays(1))).isZero();
        assertThat(visitors.visit(DAY.plusDays(1), "visitor")).isTrue();
    }
}
