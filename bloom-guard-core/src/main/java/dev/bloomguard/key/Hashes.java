package dev.bloomguard.key;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.math.BigDecimal;

/** The key hash. Saved filters and Redis hold its results, so it is a stored format: golden values pin it. */
final class Hashes {

    // A seed for each kind of key keeps a number apart from the text that has the same bytes. XXH3 needs no
    // 128-bit product for eight bytes, which makes it the quicker one for numbers.
    private static final Hasher64 NUMBERS = Hashing.xxh3_64(1);
    private static final Hasher64 TEXT = Hashing.komihash5_0(2);
    private static final Hasher64 UUIDS = Hashing.komihash5_0(3);
    private static final Hasher64 BYTES = Hashing.komihash5_0(4);
    private static final Hasher64 PARTS = Hashing.komihash5_0(5);

    private static final int MAX_DIGITS = 1_000;

    private Hashes() {}

    static long ofLong(long value) {
        return told(NUMBERS.hashLongToLong(value));
    }

    static long ofUuid(long high, long low) {
        return told(UUIDS.hashLongLongToLong(high, low));
    }

    static long ofBytes(byte[] bytes) {
        return told(BYTES.hashBytesToLong(bytes));
    }

    /** Folds one more part into a composite key's hash, which starts as the number of parts. */
    static long withPart(long hash, long part) {
        return told(PARTS.hashLongLongToLong(hash, part));
    }

    /** The text of a long or a UUID hashes as that value, so that the value itself need never be printed. */
    static long ofText(String text) {
        long hash = text.length() == UuidText.LENGTH ? UuidText.hashLowerCase(text) : ofLongText(text);
        return hash != KeyFormat.CANNOT_TELL ? hash : told(TEXT.hashCharsToLong(text));
    }

    static long ofDecimal(BigDecimal value) {
        if (value.precision() > MAX_DIGITS || Math.abs((long) value.scale()) > MAX_DIGITS) {
            return KeyFormat.CANNOT_TELL;
        }
        return ofText(value.stripTrailingZeros().toPlainString());
    }

    /** Accepts exactly what {@link Long#toString(long)} prints. */
    static long ofLongText(String text) {
        int length = text.length();
        int first = length > 1 && text.charAt(0) == '-' ? 1 : 0;
        if (length == 0 || length - first > 19 || (length > 1 && text.charAt(first) == '0')) {
            return KeyFormat.CANNOT_TELL;
        }
        long magnitude = 0;
        for (int i = first; i < length; i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return KeyFormat.CANNOT_TELL;
            }
            magnitude = magnitude * 10 + digit;
        }
        // Nineteen digits fit 64 unsigned bits, so an overflow shows as the wrong sign.
        long value = first == 0 ? magnitude : -magnitude;
        return (value < 0) == (first == 1) ? ofLong(value) : KeyFormat.CANNOT_TELL;
    }

    private static long told(long hash) {
        return hash == KeyFormat.CANNOT_TELL ? 1 : hash;
    }
}
