package dev.bloomguard.spring.internal.mapping;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The guard of a method whose annotation is bare, or names an entity or a table.
 *
 * @param keyParameter the index of the parameter that is the key, or {@link #AS_ANNOTATED}
 */
public record InferredGuard(String name, int keyParameter, MappedKeys keys) {

    /** The key is what the annotation's {@code key} says, or else the only parameter. */
    public static final int AS_ANNOTATED = -1;

    private static final Pattern WORD_BREAK =
            Pattern.compile("(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})|[^\\p{L}\\p{M}\\d]+");
    private static final Pattern IGNORES_CASE = Pattern.compile("Ignor(e|ing)Case");

    /** False if the annotation only names a guard. It refuses attributes that do not go together. */
    public static boolean isAskedForBy(BloomGuarded annotation) {
        if (!namesEntity(annotation) && !annotation.attribute().isBlank()) {
            throw new IllegalArgumentException(
                    "It has an attribute but no entity. Add one, as in entity = Product.class, or remove attribute.");
        }
        boolean namesTable = !annotation.table().isBlank();
        if (namesTable != (annotation.column().length > 0)
                || Stream.of(annotation.column()).anyMatch(String::isBlank)) {
            throw new IllegalArgumentException(
                    "table and column go together. Set both, as in table = \"link\", column = \"code\", or neither.");
        }
        if (namesTable && namesEntity(annotation)) {
            throw new IllegalArgumentException("It has both a table and an entity. Keep one of them.");
        }
        return namesTable || namesEntity(annotation) || isBare(annotation);
    }

    /** Whether the annotation names no guard, entity or table, so that the bean and the method must tell. */
    public static boolean isBare(BloomGuarded annotation) {
        return annotation.value().isBlank() && annotation.table().isBlank() && !namesEntity(annotation);
    }

    public static boolean namesEntity(BloomGuarded annotation) {
        return annotation.entity() != void.class;
    }

    /** Whether the method's name says so, as Spring Data's {@code findByEmailIgnoreCase} does. */
    public static boolean ignoresCase(AnnotatedMethod<BloomGuarded> method) {
        return IGNORES_CASE.matcher(method.method().getName()).find();
    }

    /** The annotation's own name for the guard, or else one such as {@code order-line-sku} for {@code OrderLine.sku}. */
    public static String nameOf(BloomGuarded annotation, String path) {
        if (!annotation.value().isBlank()) {
            return annotation.value().strip();
        }
        return WORD_BREAK
                .splitAsStream(path)
                .filter(word -> !word.isEmpty())
                .collect(Collectors.joining("-"))
                .toLowerCase(Locale.ROOT);
    }
}
