package dev.bloomguard.spring.internal.startup;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Stops an application whose Spring Boot is too old, before a missing class or method does so with no word of versions.
 * It is an initializer because Boot before 2.7 does not find the auto-configuration, and would run with no guard.
 */
final class BootVersionCheck implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    private static final Pattern BEFORE_3_2 = Pattern.compile("([12]|3\\.[01])\\..*");

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        if ("true".equalsIgnoreCase(context.getEnvironment().getProperty("bloom-guard.enabled", "true"))) {
            requireSupported(SpringBootVersion.getVersion());
        }
    }

    /** @param version null if Boot cannot tell, as in some repackaged applications */
    static void requireSupported(@Nullable String version) {
        if (version != null && BEFORE_3_2.matcher(version).matches()) {
            throw new IllegalStateException("bloom-guard needs Spring Boot 3.2 or later, but this application runs on "
                    + version + ", so upgrade Spring Boot or use bloom-guard-core without the starter.");
        }
    }
}
