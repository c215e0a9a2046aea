package dev.bloomguard.spring.internal.sql;

import java.util.List;
import java.util.regex.Pattern;

/** The ways in which SQL asks for the current date or time. */
final class ClockWords {

    private static final String[] KEYWORDS = ("current_timestamp localtimestamp current_date sysdate systimestamp"
                    + " utc_timestamp utc_date current_time localtime utc_time")
            .split(" ", -1);

    /** With an argument, {@code unix_timestamp} still uses today's date if that is a time of day. */
    private static final List<String> FUNCTIONS = List.of(("now curdate curtime getdate getutcdate sysdatetime"
                    + " sysutcdatetime sysdatetimeoffset clock_timestamp statement_timestamp transaction_timestamp"
                    + " timeofday unix_timestamp")
            .split(" ", -1));

    /** PostgreSQL reads these texts as a time, in any of its quotes, and some with a time of day after them. */
    private static final Pattern TEXT =
            Pattern.compile("(?i)(e'|\\$\\w*\\$)?\\s*(now|today|tomorrow|yesterday)[\\s\\d:.+-]*('|\\$\\w*\\$)?");

    private ClockWords() {}

    static boolean readsTheClock(Place place) {
        Token token = place.token(0);
        if (token.kind() == Token.Kind.TEXT || token.kind() == Token.Kind.ESCAPED_TEXT) {
            return TEXT.matcher(token.text()).matches();
        }
        return token.is(KEYWORDS)
                || isTimestampVariable(place)
                || makesATimeOfDay(place)
                || (token.isName() && isCall(place));
    }

    /** MySQL and H2 add today's date to a time of day wherever they need one. */
    private static boolean makesATimeOfDay(Place place) {
        Token next = place.token(1);
        if (next.isGroup()) {
            return place.token(0).is("time", "maketime", "sec_to_time", "timediff");
        }
        boolean endsACast = next.kind() == Token.Kind.NONE && place.token(-1).is("as", ",");
        return place.token(0).is("time") && (endsACast || next.kind() == Token.Kind.TEXT);
    }

    /** MySQL's {@code @@timestamp}, or {@code @@session.timestamp}. */
    private static boolean isTimestampVariable(Place place) {
        return place.token(0).is("timestamp")
                && place.token(place.token(-1).is(".") ? -3 : -1).is("@");
    }

    /** PostgreSQL's {@code age} uses the clock only in place of a second argument. */
    private static boolean isCall(Place place) {
        String name = place.token(0).plainName();
        Token arguments = place.token(1);
        return arguments.isGroup()
                && (FUNCTIONS.contains(name)
                        || (name.equals("age") && !arguments.content().has(",")));
    }
}
