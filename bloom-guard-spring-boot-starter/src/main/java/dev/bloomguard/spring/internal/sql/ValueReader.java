package dev.bloomguard.spring.internal.sql;

import dev.bloomguard.spring.internal.sql.Value.Unstated;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Reads one expression as a {@link Value}. Whatever it does not know is {@link Unstated#COMPUTED}.
 *
 * @param columns what a column stands for here, by its qualifier and its name
 */
record ValueReader(BiFunction<String, String, Value> columns) {

    static final ValueReader CONSTANTS = new ValueReader((qualifier, name) -> Unstated.COMPUTED);

    /** A cast to one of these gives a key that compares as the original does. One with a length may cut it. */
    private static final String[] HARMLESS_TYPES = {"uuid", "text", "varchar", "citext", "bigint", "int", "integer"};

    Value read(Tokens tokens) {
        Token first = tokens.at(0);
        int size = tokens.size();
        if (size > 2 && tokens.at(1).is("::")) {
            return size == 3 && tokens.at(2).is(HARMLESS_TYPES) ? read(tokens.upTo(1)) : Unstated.COMPUTED;
        }
        if (size == 2 && first.is("-") && tokens.at(1).kind() == Token.Kind.NUMBER) {
            return new Value.Literal(new BigDecimal(tokens.at(1).text()).negate());
        }
        if (size == 2 && tokens.at(1).isGroup()) {
            return call(first, tokens.at(1).content());
        }
        if (first.is("case") && tokens.at(size - 1).is("end")) {
            return branches(tokens.upTo(size - 1).from(1));
        }
        if (size == 1) {
            return single(first);
        }
        return tokens.isOneName() ? columns.apply(tokens.qualifier(), tokens.name()) : Unstated.COMPUTED;
    }

    private Value single(Token token) {
        if (token.is("null", "true", "false")) {
            return new Value.Literal(token.is("null") ? null : token.is("true"));
        }
        return switch (token.kind()) {
            case PARAMETER -> new Value.Parameter(Integer.parseInt(token.text()));
            case TEXT -> new Value.Literal(token.text());
            case NUMBER -> new Value.Literal(new BigDecimal(token.text()));
            case GROUP -> read(token.content());
            case WORD, QUOTED_NAME -> token.is("default") ? Unstated.DEFAULT : columns.apply("", token.plainName());
            default -> Unstated.COMPUTED;
        };
    }

    private Value call(Token function, Tokens arguments) {
        if (function.is("coalesce", "ifnull", "nvl")) {
            return new Value.OneOf(arguments.split(",").stream().map(this::read).toList());
        }
        if (function.is("values", "value") && arguments.isOneName()) {
            return new Value.Proposed(arguments.name());
        }
        // With an argument, MySQL's function returns that argument.
        if (function.is("last_insert_id") && !arguments.isEmpty()) {
            return read(arguments);
        }
        if (function.is("cast") && arguments.size() == 3 && arguments.at(2).is(HARMLESS_TYPES)) {
            return read(arguments.upTo(1));
        }
        return Unstated.COMPUTED;
    }

    private Value branches(Tokens body) {
        if (body.has("case", "end")) {
            return Unstated.COMPUTED;
        }
        List<Tokens> parts = body.split("then", "else");
        List<Value> results = new ArrayList<>();
        for (Tokens part : parts.subList(1, parts.size())) {
            results.add(read(part.split("when").get(0)));
        }
        return results.isEmpty() ? Unstated.COMPUTED : new Value.OneOf(results);
    }
}
