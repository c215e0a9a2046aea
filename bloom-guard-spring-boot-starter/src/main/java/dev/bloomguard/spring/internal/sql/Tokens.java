package dev.bloomguard.spring.internal.sql;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A run of tokens at one level of parentheses. An index outside it is no error, so readers need not check. */
record Tokens(List<Token> list) {

    int size() {
        return list.size();
    }

    boolean isEmpty() {
        return list.isEmpty();
    }

    Token at(int index) {
        return index >= 0 && index < size() ? list.get(index) : Token.NONE;
    }

    Tokens from(int start) {
        return new Tokens(list.subList(Math.min(start, size()), size()));
    }

    Tokens upTo(int end) {
        return new Tokens(list.subList(0, Math.min(end, size())));
    }

    /** What is left after any of these words at the start. */
    Tokens skipping(String... words) {
        int start = 0;
        while (at(start).is(words)) {
            start++;
        }
        return from(start);
    }

    /** Where the first clause with one of these keywords begins, or the size if there is none. */
    int clause(String... keywords) {
        for (int i = 0; i < size(); i++) {
            if (at(i).is(keywords) && beginsClause(i)) {
                return i;
            }
        }
        return size();
    }

    /** Some keywords may also name a column, as in {@code t.order} and {@code returning = ?}. */
    private boolean beginsClause(int index) {
        Token before = at(index - 1);
        boolean followsOperator = before.kind() == Token.Kind.SYMBOL && !before.is("*");
        return !followsOperator && !before.is("distinct") && !at(index + 1).is("=", ".");
    }

    Tokens before(String... keywords) {
        return upTo(clause(keywords));
    }

    Tokens after(String... keywords) {
        return from(clause(keywords) + 1);
    }

    boolean has(String... words) {
        return list.stream().anyMatch(token -> token.is(words));
    }

    List<Tokens> split(String... separators) {
        List<Tokens> parts = new ArrayList<>();
        int start = 0;
        for (int i = 0; i <= size(); i++) {
            if (i == size() || at(i).is(separators)) {
                parts.add(upTo(i).from(start));
                start = i + 1;
            }
        }
        return parts;
    }

    /** How many tokens the name at the start takes, with its qualifiers; 0 if no name is there. */
    int nameLength() {
        if (!at(0).isName()) {
            return 0;
        }
        int length = 1;
        while (at(length).is(".") && at(length + 1).isName()) {
            length += 2;
        }
        return length;
    }

    boolean isOneName() {
        return !isEmpty() && nameLength() == size();
    }

    /** The last part of the name at the start. */
    String name() {
        return at(nameLength() - 1).plainName();
    }

    /** The part before that, or the empty text. */
    String qualifier() {
        return at(nameLength() - 3).plainName();
    }

    Stream<Token> flattened() {
        return list.stream().flatMap(Token::flattened);
    }

    /** Every word and quoted name, at any depth. */
    Set<String> names() {
        return flattened().filter(Token::isName).map(Token::plainName).collect(toUnmodifiableSet());
    }
}
