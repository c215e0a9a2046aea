package dev.bloomguard.spring.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.spring.internal.dialect.Lexer.Kind;
import dev.bloomguard.spring.internal.dialect.Lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/**
 * A table whose keys the log can hold, with its names as the catalog spells them.
 *
 * @param schema empty if the query names none
 * @param id marks this table's rows in the log, and is part of its triggers' names. It depends on the names alone, so all
 *     applications that guard the same columns share one pair of triggers.
 */
public record LoggedTable(String schema, String name, List<String> columns, String id) {
    /** The names that {@link #trigger} gives, with the id and the event. */
    static final Pattern TRIGGER = Pattern.compile("bloom_guard_(\\p{XDigit}{16})_(insert|update)");

    private static final Set<String> KEYWORDS = Set.of("select", "distinct", "as", "from");

    /** In a query's shape, n stands for a name, and S, D, A and F for the keywords. */
    private static final Pattern NAME = Pattern.compile("(?:(?:n\\.)?n\\.)?n(?:A?n)?");

    private static final Pattern SHAPE = Pattern.compile("SD?(?:N,)*NFN;?".replace("N", NAME.pattern()));

    /**
     * Reads a query such as {@code select p.tenant, p.sku from shop.product p}, and returns null for anything more.
     *
     * @param unquoted how the server spells a name that has no quotes
     */
    static @Nullable LoggedTable of(List<Token> query, UnaryOperator<String> unquoted) {
        StringBuilder shape = new StringBuilder();
        query.forEach(token -> shape.append(shapeOf(token)));
        if (!SHAPE.matcher(shape).matches()) {
            return null;
        }
        List<String> names = new ArrayList<>();
        String qualifier = "";
        for (Matcher name = NAME.matcher(shape); name.find(); ) {
            int last = name.start() + name.group().lastIndexOf('.') + 1;
            names.add(spelling(query.get(last), unquoted));
            qualifier = last == name.start() ? "" : spelling(query.get(last - 2), unquoted);
        }
        String id = DigestUtils.md5DigestAsHex((qualifier + "\0" + String.join("\0", names)).getBytes(UTF_8));
        String table = names.remove(names.size() - 1);
        return new LoggedTable(qualifier, table, List.copyOf(names), id.substring(0, 16));
    }

    private static char shapeOf(Token token) {
        if (token.kind() == Kind.WORD && KEYWORDS.contains(token.text().toLowerCase(Locale.ROOT))) {
            return Character.toUpperCase(token.text().charAt(0));
        }
        if (token.kind() == Kind.WORD || token.kind() == Kind.QUOTED_NAME) {
            return 'n';
        }
        return token.kind() == Kind.SYMBOL ? token.text().charAt(0) : '?';
    }

    private static String spelling(Token name, UnaryOperator<String> unquoted) {
        return name.kind() == Kind.WORD ? unquoted.apply(name.text()) : name.text();
    }

    /** @param event insert or update */
    String trigger(String event) {
        return "bloom_guard_" + id + "_" + event;
    }
}
