package dev.bloomguard.internal.source;

import dev.bloomguard.QueryableKeySource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queryable source that tells a key which it has found from one of which it is unsure. */
public interface ConfirmingSource extends QueryableKeySource {

    /**
     * Looks for the keys, under the rules of {@link #exist}.
     *
     * @throws MissingRowsException if the answer cannot be trusted, as when it comes from a replica
     */
    Presence[] lookFor(List<Object> keys) throws Exception;

    /**
     * False if {@link #lookFor} would be unsure of this key anyway, so that its caller need not wait for a statement. It
     * is asked on the caller's thread and does no I/O. A source that has not met its database yet answers true.
     */
    boolean canLookFor(Object key);

    /** Why this source can look for no key at all, in words for an operator, or null. It does no I/O. */
    default @Nullable String whyItCannotConfirm() {
        return null;
    }

    /**
     * A sign that this source may see fewer rows than the guarded methods, in words for an operator, or null. While
     * there is one, the guard audits as many rejections as it may. It is asked for each rejection, so it only reads a
     * field.
     */
    default @Nullable String hint() {
        return null;
    }

    /**
     * Why keys may come into this source without any writer telling the guard, in words for an operator, or null. It is
     * asked before each scan. While there is a reason, the guard's filter is only a hint.
     */
    default @Nullable String findUnseenWriter() throws Exception {
        return null;
    }

    /** The SQL of the scan. Instances hand their filters to each other only if it is the same. */
    default String scanQuery() {
        return "";
    }

    @Override
    default boolean[] exist(List<Object> keys) throws Exception {
        Presence[] answers = lookFor(keys);
        boolean[] exist = new boolean[answers.length];
        for (int i = 0; i < exist.length; i++) {
            exist[i] = answers[i] != Presence.ABSENT;
        }
        return exist;
    }
}
