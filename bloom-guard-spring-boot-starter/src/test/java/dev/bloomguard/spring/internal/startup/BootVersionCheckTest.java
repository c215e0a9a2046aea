package dev.bloomguard.spring.internal.startup;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The application in consumer/minimal meets the check on real releases of Boot. */
class BootVersionCheckTest {

    @ParameterizedTest
    @ValueSource(strings = {"1.5.22.RELEASE", "2.3.12.RELEASE", "2.7.18", "3.0.0-M1", "3.1.12"})
    void anOlderBootIsToldBothVersions(String version) {
        assertThatIllegalStateException()
                .isThrownBy(() -> BootVersionCheck.requireSupported(version))
                .withMessageContainingAll("Spring Boot 3.2 or later", version);
    }

    @ParameterizedTest
    @NullSource
    @ValueSource(strings = {"3.2.0", "3.10.1", "4.0.0-SNAPSHOT", "4.1.0", "12.0.0"})
    void aLaterOrUnknownBootStarts(String version) {
        assertThatNoException().isThrownBy(() -> BootVersionCheck.requireSupported(version));
    }
}
