package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.key.KeyFormat;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Picks the key format for a query's columns. JDBC's own metadata is wrong about collations, so it asks the server. */
final class FormatProbe {

    private final Session session;
    private final SqlText query;
    private final FormatChoice choice;
    private final boolean ignoringCase;

    FormatProbe(Session session, SqlText query, FormatChoice choice, boolean ignoringCase) {
        this.session = session;
        this.query = query;
        this.choice = choice;
        this.ignoringCase = ignoringCase;
    }

    KeyFormat format() throws SQLException {
        List<KeyFormat> formats = new ArrayList<>();
        for (Column column : session.select(query.noRowsOf("*"), rows -> Column.allOf(rows, session.dialect()))) {
            formats.add(format(column));
        }
        return formats.size() == 1 ? formats.get(0) : KeyFormat.composite(formats);
    }

    private KeyFormat format(Column column) throws SQLException {
        boolean text = column.kind() == Column.Kind.TEXT || column.kind() == Column.Kind.PADDED_TEXT;
        if (choice == FormatChoice.EXACT && ignoringCase && text) {
            return new TextFormat(plain(column.kind() == Column.Kind.PADDED_TEXT));
        }
        if (choice != FormatChoice.AUTO && choice != FormatChoice.COLLATED) {
            return choice.withoutDatabase();
        }
        return switch (column.kind()) {
            case LONG, DECIMAL -> KeyFormat.number();
            case BOOLEAN, NUMERIC_BOOLEAN -> ValueFormat.BOOLEAN;
            case UUID -> KeyFormat.uuid();
            case BINARY -> ValueFormat.BINARY;
            case DATE -> ValueFormat.DATE;
            case TEXT, PADDED_TEXT -> textFormat(column);
            default -> throw unknownType(column);
        };
    }

    private KeyFormat textFormat(Column column) throws SQLException {
        try {
            if (session.dialect() == Dialect.MYSQL && !equal(column, "a", "a")) {
                return disguisedFormat(column);
            }
            Fold fold =
                    switch (session.dialect()) {
                        case POSTGRESQL -> postgresFold(column);
                        case MYSQL -> mysqlFold(column);
                        case H2 ->
                            column.typeName().startsWith("enum(") ? new CaseFold().trimmed() : probedFold(column);
                        case OTHER -> choice == FormatChoice.COLLATED ? new GenerousFold() : probedFold(column);
                    };
            // To ask for "collated" on a strict column is to say that the lookup is looser than the column.
            boolean strict = fold.id().equals(Fold.none().id())
                    || fold.id().equals(Fold.none().padded().id());
            return new TextFormat(choice == FormatChoice.COLLATED && strict ? new GenerousFold() : fold);
        } catch (SQLException failure) {
            if (Query.isWrongSql(failure, session.dialect())) {
                // The user's query has just run, so the fault lies with the probe.
                throw new UnknownComparisonException(column, "the probe fails with " + failure.getMessage());
            }
            throw failure;
        }
    }

    /** Drivers may report MariaDB's UUID and address types as text. */
    private KeyFormat disguisedFormat(Column column) throws SQLException {
        String uuid = "123e4567-e89b-42d3-a456-426614174000";
        if (equal(column, uuid, uuid.replace("-", ""))) {
            return KeyFormat.uuid();
        }
        throw new UnknownComparisonException(column, "it reads as text but does not compare as text");
    }

    private Fold postgresFold(Column column) throws SQLException {
        String value = "(" + noRowsOf(column) + ")";
        if (session.finds("select 1 from pg_type where typtype = 'e' and oid = pg_typeof(" + value + ")")) {
            return plain(false);
        }
        boolean citext = column.typeName().matches("(.*\\.)?\"?citext\"?");
        if (!citext && !List.of("text", "varchar", "bpchar").contains(column.typeName())) {
            throw unknownType(column);
        }
        String loose = session.text("select collname from pg_collation where not collisdeterministic"
                + " and oid = to_regcollation(pg_collation_for(" + value + "))");
        if (!loose.isEmpty()) {
            throw new UnknownComparisonException(column, "its collation " + loose + " is not deterministic");
        }
        return citext ? new CaseFold() : plain(column.kind() == Column.Kind.PADDED_TEXT);
    }

    private Fold mysqlFold(Column column) throws SQLException {
        String name = session.text("select collation((" + noRowsOf(column) + "))");
        MysqlCollation collation = new MysqlCollation(name);
        if (!collation.isBinary() && !collation.isLearnable()) {
            throw new UnknownComparisonException(column, "its collation is " + name);
        }
        Fold fold = collation.isBinary() ? plain(true) : collation.learn(session, ignoringCase);
        boolean mariaDb = session.database().getDatabaseProductVersion().contains("MariaDB");
        return ignoringCase && !mariaDb ? MysqlCollation.withoutGrowingLetters(fold) : fold;
    }

    private Fold probedFold(Column column) throws SQLException {
        boolean ignoresCase = equal(column, "a", "A");
        // What H2 means by ignoring case is known: it is Java's own comparison.
        if ((ignoresCase && session.dialect() != Dialect.H2)
                || equal(column, "a", "\u00e1")
                || equal(column, "a", "a\u0001")
                || equal(column, "\u00e1", "a\u0301")) {
            throw new UnknownComparisonException(column, "it has a collation that treats different texts as equal");
        }
        boolean padded = column.kind() == Column.Kind.PADDED_TEXT || equal(column, "a", "a ");
        return ignoresCase ? new CaseFold().padded() : plain(padded);
    }

    private Fold plain(boolean padded) {
        Fold fold = ignoringCase ? new CaseFold() : Fold.none();
        return padded ? fold.padded() : fold;
    }

    /** A union gives the literal the column's type and collation. */
    private boolean equal(Column column, String stored, String asked) throws SQLException {
        String values = query.noRowsOf(session.quoted(column.label()) + " v") + " union all select '" + stored + "'";
        return session.text("select case when v = '" + asked + "' then 'y' end from (" + values + ") p")
                .equals("y");
    }

    private String noRowsOf(Column column) throws SQLException {
        return query.noRowsOf(session.quoted(column.label()));
    }

    private static UnknownComparisonException unknownType(Column column) {
        return new UnknownComparisonException(column, "its type is " + column.typeName());
    }
}
