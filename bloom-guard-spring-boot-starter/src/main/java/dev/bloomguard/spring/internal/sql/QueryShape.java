package dev.bloomguard.spring.internal.sql;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells from a guard's query in which ways a key can come into its result. A guard can follow a query only if each key
 * comes with a write to the rows that give it. That holds for conditions on columns, inner joins and unions. It does not
 * hold where a row counts for the lack, the number or the rank of other rows, since then even a delete may bring a key.
 */
public final class QueryShape {

    /** These keywords and types may stand before a parenthesis, and call nothing. */
    private static final String[] NO_FUNCTIONS =
            words("select distinct all from join lateral on using where and or not in"
                    + " any between like ilike case when then else as materialized union by values interval with index"
                    + " binary char varchar decimal numeric");

    /** Any other function may be an aggregate, or may read other rows. */
    private static final String[] FUNCTIONS_OF_ONE_ROW =
            words("lower upper lcase ucase trim ltrim rtrim btrim lpad rpad"
                    + " concat concat_ws substr substring left right replace regexp_replace split_part length char_length"
                    + " unaccent cast convert coalesce ifnull isnull nvl nullif if greatest least abs mod round floor"
                    + " md5 sha1 sha2 sha256 encode decode hex unhex bin_to_uuid uuid_to_bin date year month extract"
                    + " json_extract json_unquote json_value");

    /** Without one of these, a null is never selected and makes no condition true. */
    private static final String[] SEEING_NULLS =
            words("coalesce ifnull isnull nvl if case decode concat concat_ws greatest least");

    /** The query under the standard's quoting and under MySQL's. What either of them shows counts. */
    private final List<Tokens> readings;

    public QueryShape(String query) {
        readings = List.of(Lexer.read(query, false), Lexer.read(query, true));
    }

    private static String[] words(String text) {
        return text.split(" ", -1);
    }

    /** The part of the query through which a write to one row may bring the key of another, or null. */
    public @Nullable String partThatLinksRows() {
        return places().map(QueryShape::linkAt)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private static @Nullable String linkAt(Place place) {
        Token token = place.token(0);
        Token before = place.token(-1);
        Token next = place.token(1);
        if (token.isGroup()) {
            boolean selects = token.flattened().anyMatch(inner -> inner.is("select", "table"));
            if (selects && !standsForATable(place)) {
                return "a subquery";
            }
            return callsUnknownFunction(place.moved(-1)) ? before.plainName() + "(...)" : null;
        }
        boolean counts = next.kind() == Token.Kind.NUMBER || next.isGroup();
        if ((token.is("limit", "offset", "top") && counts)
                || (token.is("fetch") && next.is("first", "next"))
                || token.is("rownum")) {
            return "a limit on its rows";
        }
        if ((token.is("left", "right", "full") && next.is("join")) || (token.is("outer") && next.is("join", "apply"))) {
            return "an outer join";
        }
        if ((token.is("group") && next.is("by"))
                || (token.is("distinct") && next.is("on"))
                || (token.is("natural") && next.is("join", "inner"))
                || (token.is("except", "minus", "intersect")
                        && (next.isGroup() || next.is("select", "all", "distinct")))) {
            return token.plainName() + (next.is("by", "on", "join") ? " " + next.plainName() : "");
        }
        return null;
    }

    /** Every name that stands before a parenthesis, keywords included. */
    public List<TableName> calls() {
        return callsAt(places());
    }

    /** The functions that it calls, apart from the common ones that look at one row only. */
    public List<TableName> unknownFunctions() {
        return callsAt(places().filter(QueryShape::callsUnknownFunction));
    }

    private static List<TableName> callsAt(Stream<Place> places) {
        return places.filter(place -> place.token(0).isName() && place.token(1).isGroup())
                .map(place -> new TableName(
                        place.token(-1).is(".") ? place.token(-2).text() : "",
                        place.token(0).text()))
                .distinct()
                .toList();
    }

    /** For the token before a parenthesis. After {@code with}, a name is followed by its columns. */
    private static boolean callsUnknownFunction(Place place) {
        Token name = place.token(0);
        boolean known = name.is(NO_FUNCTIONS)
                || name.is(FUNCTIONS_OF_ONE_ROW)
                || place.token(-1).is("with", "recursive");
        return name.isName() && (!known || place.token(-1).is("."));
    }

    private static boolean standsForATable(Place group) {
        Token before = group.token(-1);
        return group.index() == 0
                || before.is("join", "as", "materialized", "union")
                || (before.is("from") && !group.token(-2).is("distinct"))
                || (before.is("all", "distinct") && group.token(-2).is("union"));
    }

    /** Whether storing a null in a column may bring a key. */
    public boolean seesNulls() {
        return places().anyMatch(place -> place.token(0).is(SEEING_NULLS)
                || (place.token(0).is("is")
                        && !(place.token(1).is("not") && place.token(2).is("null")))
                || (place.token(0).is("=") && place.token(1).is(">")));
    }

    /** Whether it does more than select all rows of a table, or of each table in a union. */
    public boolean filtersRows() {
        return readings.stream().anyMatch(query -> filtersRows(query.split(";").get(0)));
    }

    private static boolean filtersRows(Tokens query) {
        for (Tokens part : query.split("union")) {
            Tokens select = part.skipping("all", "distinct");
            Tokens source = select.after("from");
            Tokens alias = source.from(source.nameLength()).skipping("as");
            boolean inParentheses = select.size() == 1 && select.at(0).isGroup();
            boolean goesOnAfterTheTable = !alias.isEmpty() && !alias.isOneName();
            if (inParentheses ? filtersRows(select.at(0).content()) : goesOnAfterTheTable) {
                return true;
            }
        }
        return false;
    }

    /** Whether keys may come as time passes. Even under {@code closes > now()} they do, if that is a time of day. */
    public boolean followsTheClock() {
        return places().anyMatch(ClockWords::readsTheClock);
    }

    /** Whether it makes PostgreSQL run a string as SQL, whose tables and functions cannot be known beforehand. */
    public boolean runsTextAsSql() {
        return names().contains("execute")
                || calls().stream().anyMatch(call -> call.plain().contains("_to_xml"));
    }

    /** Every keyword and name, in lower case. */
    public Set<String> names() {
        return readings.stream().flatMap(query -> query.names().stream()).collect(toSet());
    }

    /** Whether it has this plain name, or selects all columns. */
    public boolean mayUseColumn(String name) {
        return names().contains(name)
                || places().anyMatch(place ->
                        place.token(0).is("*") && place.token(-1).is("select", "distinct", "all", ",", "."));
    }

    private Stream<Place> places() {
        return readings.stream()
                .flatMap(query ->
                        Stream.concat(Stream.of(query), query.flattened().map(Token::content)))
                .flatMap(level -> IntStream.range(0, level.size()).mapToObj(index -> new Place(level, index)));
    }
}
