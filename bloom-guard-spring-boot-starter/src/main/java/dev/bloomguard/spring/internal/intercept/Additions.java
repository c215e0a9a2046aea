package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.spring.internal.expression.KeyExpression;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The {@code @BloomAdd} annotations of one method.
 *
 * @param isQuery whether the method has no body, and stands for one statement of a repository or a mapper
 */
record Additions(
        List<Addition> ofArguments,
        List<Addition> ofResult,
        List<KeyWrites> guards,
        List<@Nullable DataSource> databases,
        boolean isQuery) {

    /**
     * One annotation.
     *
     * @param iterable the index of an {@code Iterable} parameter that has a key in each element, or -1
     */
    record Addition(KeyWrites guard, @Nullable DataSource database, KeyExpression key, int iterable) {}

    static Additions of(List<Addition> all, boolean isQuery) {
        return new Additions(
                all.stream().filter(it -> !it.key().usesResult()).toList(),
                all.stream().filter(it -> it.key().usesResult()).toList(),
                all.stream().map(Addition::guard).toList(),
                all.stream().map(Addition::database).toList(),
                isQuery);
    }

    /** Whether sharing their keys may have to wait for other instances. */
    boolean mayWait() {
        return guards.stream().anyMatch(KeyWrites::mayWait);
    }
}
