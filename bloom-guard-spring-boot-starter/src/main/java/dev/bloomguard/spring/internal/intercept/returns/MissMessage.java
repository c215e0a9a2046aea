package dev.bloomguard.spring.internal.intercept.returns;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * The message of a method's own exception for a missing key: fixed text around at most one argument, as in "No user 7".
 *
 * <p>No number of examples can show which text is fixed, and "No order 7 for alice" must never be repeated to bob. So text counts
 * as fixed only if it is a constant in a class file.
 *
 * @param argument the index of the argument, or -1
 */
record MissMessage(String before, int argument, String after) {

    /** What the exception's constructor may have been given. It may add text of its own to a bare argument. */
    static List<MissMessage> candidates(String text, @Nullable Object[] arguments, String constants) {
        List<MissMessage> candidates = new ArrayList<>(List.of(new MissMessage(text, -1, "")));
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            String value =
                    argument != null && BeanUtils.isSimpleValueType(argument.getClass()) ? argument.toString() : "";
            for (int at = text.indexOf(value); at >= 0 && !value.isEmpty(); at = text.indexOf(value, at + 1)) {
                candidates.add(new MissMessage(text.substring(0, at), i, text.substring(at + value.length())));
                candidates.add(new MissMessage("", i, ""));
            }
        }
        candidates.removeIf(it -> !constants.contains(it.before) || !constants.contains(it.after));
        return candidates;
    }

    /** Text that holds every string constant of the class. */
    static String constantsOf(Class<?> type) {
        try {
            return new ClassPathResource(ClassUtils.getClassFileName(type), type).getContentAsString(UTF_8);
        } catch (IOException generatedOrNative) {
            return "";
        }
    }

    String with(@Nullable Object[] arguments) {
        return argument < 0 ? before : before + arguments[argument] + after;
    }
}
