package dev.bloomguard.key;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** See {@link KeyFormat#number()}. */
final class NumberFormat implements KeyFormat {

    static final NumberFormat INSTANCE = new NumberFormat();

    private static final Pattern DECIMAL = Pattern.compile("[+-]?[0-9]{1,65}(\\.[0-9]{1,38})?");
    private static final int DOUBLE_DIGITS = 15;

    private NumberFormat() {}

    @Override
    public long hash(@Nullable Object key) {
        if (key instanceof Long number) {
            return Hashes.ofLong(number);
        }
        if (key instanceof Integer || key instanceof Short || key instanceof Byte) {
            return Hashes.ofLong(((Number) key).longValue());
        }
        return key instanceof String text ? hashText(text) : hashOther(key);
    }

    @Override
    public long hashLong(long key) {
        return Hashes.ofLong(key);
    }

    @Override
    public String id() {
        return "number";
    }

    private static long hashText(String text) {
        long hash = Hashes.ofLongText(text);
        if (hash != CANNOT_TELL || !DECIMAL.matcher(text).matches()) {
            return hash;
        }
        // MySQL compares text with a number as doubles, so a long fraction may equal its neighbours.
        BigDecimal value = new BigDecimal(text).stripTrailingZeros();
        return value.scale() > 0 && value.precision() > DOUBLE_DIGITS ? CANNOT_TELL : Hashes.ofDecimal(value);
    }

    private static long hashOther(@Nullable Object key) {
        if (key instanceof BigDecimal decimal) {
            return Hashes.ofDecimal(decimal);
        }
        if (key instanceof BigInteger integer) {
            return Hashes.ofDecimal(new BigDecimal(integer));
        }
        if (key instanceof Double || key instanceof Float) {
            // Only a small whole value stands for one number; any other is the rounding of many.
            double value = ((Number) key).doubleValue();
            double limit = key instanceof Float ? 0x1p24 : 0x1p53;
            return value == Math.rint(value) && Math.abs(value) < limit ? Hashes.ofLong((long) value) : CANNOT_TELL;
        }
        return CANNOT_TELL;
    }
}
