package dev.bloomguard.key;

import java.util.Arrays;

/** Hashes the text of a UUID as the UUID itself, without allocating. */
final class UuidText {

    static final int LENGTH = 36;

    private static final byte[] LOWER_CASE = digits("0123456789abcdef");
    private static final byte[] ANY_CASE = digits("0123456789abcdef0123456789ABCDEF");

    private UuidText() {}

    /** Accepts exactly what {@code UUID.toString()} prints. */
    static long hashLowerCase(String text) {
        return hasDashes(text) ? hash(text, 1, LOWER_CASE) : KeyFormat.CANNOT_TELL;
    }

    /** Accepts either case, with all four dashes or none. */
    static long hashAnyCase(String text) {
        if (text.length() == LENGTH - 4) {
            return hash(text, 0, ANY_CASE);
        }
        return hasDashes(text) ? hash(text, 1, ANY_CASE) : KeyFormat.CANNOT_TELL;
    }

    private static boolean hasDashes(String text) {
        return text.length() == LENGTH
                && text.charAt(8) == '-'
                && text.charAt(13) == '-'
                && text.charAt(18) == '-'
                && text.charAt(23) == '-';
    }

    private static long hash(String text, int dash, byte[] digits) {
        long a = quad(text, 0, digits) << 16 | quad(text, 4, digits);
        long b = quad(text, 8 + dash, digits) << 16 | quad(text, 12 + 2 * dash, digits);
        long c = quad(text, 16 + 3 * dash, digits) << 16 | quad(text, 20 + 4 * dash, digits);
        long d = quad(text, 24 + 4 * dash, digits) << 16 | quad(text, 28 + 4 * dash, digits);
        return (a | b | c | d) < 0 ? KeyFormat.CANNOT_TELL : Hashes.ofUuid(a << 32 | b, c << 32 | d);
    }

    /** The value of four hex digits; negative if one is not a digit. */
    private static long quad(String text, int at, byte[] digits) {
        char a = text.charAt(at);
        char b = text.charAt(at + 1);
        char c = text.charAt(at + 2);
        char d = text.charAt(at + 3);
        return (a | b | c | d) > 0xff ? -1 : digits[a] << 12 | digits[b] << 8 | digits[c] << 4 | digits[d];
    }

    private static byte[] digits(String alphabet) {
        byte[] values = new byte[256];
        Arrays.fill(values, (byte) -1);
        for (int i = 0; i < alphabet.length(); i++) {
            values[alphabet.charAt(i)] = (byte) (i % 16);
        }
        return values;
    }
}
