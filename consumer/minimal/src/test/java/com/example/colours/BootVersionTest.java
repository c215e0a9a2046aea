package com.example.colours;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

class BootVersionTest {

    private static final String VERSION = "expected.boot.version";
    private static final String TOO_OLD = "(2|3\\.0|3\\.1)\\..*";

    @Test
    @DisabledIfSystemProperty(named = VERSION, matches = TOO_OLD)
    void aSupportedBootGuardsWithNoDatabaseLibrary() {
        try (ConfigurableApplicationContext context = SpringApplication.run(ColoursApplication.class)) {
            Colours colours = context.getBean(Colours.class);

            assertThat(colours.codeOf("red")).contains("#f00");
            for (int i = 0; i < 100; i++) {
                assertThat(colours.codeOf("absent-" + i)).isEmpty();
            }
            assertThat(colours.calls()).isLessThan(20);
        }
    }

    @Test
    @EnabledIfSystemProperty(named = VERSION, matches = TOO_OLD)
    void anOlderBootIsRefusedInOneSentence() {
        assertThatIllegalStateException()
                .isThrownBy(() -> SpringApplication.run(ColoursApplication.class))
                .withMessage(
                        "bloom-guard needs Spring Boot 3.2 or later, but this application runs on %s, so upgrade Spring"
                                + " Boot or use bloom-guard-core without the starter.",
                        System.getProperty(VERSION))
                .withNoCause();
    }

    @Test
    void anyBootStartsWithTheGuardsDisabled() {
        try (ConfigurableApplicationContext context =
                SpringApplication.run(ColoursApplication.class, "--bloom-guard.enabled=false")) {
            assertThat(context.getBean(Colours.class).codeOf("red")).contains("#f00");
        }
    }
}
