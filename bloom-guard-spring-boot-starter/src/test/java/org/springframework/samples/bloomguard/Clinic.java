package org.springframework.samples.bloomguard;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;

/** An application in a package that looks like one of Spring's own. */
@AutoConfigurationPackage
public class Clinic {

    @BloomGuarded("users")
    public boolean exists(long id) {
        return true;
    }

    @BloomAdd("users")
    public void register(long id) {}

    /** No test makes this a bean. */
    public static class Forgotten {

        @BloomAdd("users")
        public void register(long id) {}
    }
}
