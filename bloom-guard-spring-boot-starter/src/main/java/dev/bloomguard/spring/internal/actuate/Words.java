package dev.bloomguard.spring.internal.actuate;

import java.util.Locale;

/** How constants are spelled in tags and in the endpoint's answers. */
final class Words {

    private Words() {}

    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
