package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.key.KeyFormat;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets dates pass when a {@link DateShift} has become possible, and the filter is from before. A later scan gives the day
 * after each stored date too, so its filter may decide again.
 *
 * <p>The old filter still serves for a moment after that scan has ended, and a source is not told for how long. So the
 * dates which that scan gave go on passing until a second scan has ended.
 */
final class DateWatch implements ColumnWatch {

    private static final Predicate<LocalDate> ALL = date -> true;
    private static final Predicate<LocalDate> NONE = date -> false;

    /** Marks a date as the scan's, which must be hashed while the same date of a caller passes. */
    private record Scanned(LocalDate date) {}

    private final DateShift shift;

    /** The dates that pass while a shift is possible. */
    private volatile Predicate<LocalDate> uncertain;

    /** For a source that has not scanned yet. */
    DateWatch(DateShift shift) {
        this.shift = shift;
        this.uncertain = shift.isPossible() ? NONE : ALL;
    }

    @Override
    public long hash(@Nullable Object part, KeyFormat format) {
        if (part instanceof Scanned scanned) {
            return format.hash(scanned.date());
        }
        return part instanceof LocalDate date && uncertain.test(date) && shift.isPossible()
                ? KeyFormat.CANNOT_TELL
                : format.hash(part);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The two constants name states.
    public @Nullable Reading beginScan() {
        Predicate<LocalDate> before = uncertain;
        if (before == NONE || !shift.isPossible()) {
            return null;
        }
        Set<LocalDate> given = new HashSet<>();
        return new Reading() {
            @Override
            public Object apply(Object value) {
                if (value instanceof LocalDate date) {
                    given.add(date);
                    return new Scanned(date);
                }
                return value;
            }

            @Override
            public void complete() {
                uncertain = before == ALL ? given::contains : NONE;
            }
        };
    }
}
