package dev.bloomguard.spring.internal.jdbc;

/** No key format is known to merge all that the database treats as equal, so the guard has to stay open. */
final class UnknownComparisonException extends RuntimeException {

    private static final long serialVersionUID = 1;

    UnknownComparisonException(Column column, String cause) {
        super("The guard does not understand how the database compares column '" + column.label() + "': " + cause
                + ". Guard another column, or set key-format: exact if callers always spell a key as it is stored.");
    }
}
