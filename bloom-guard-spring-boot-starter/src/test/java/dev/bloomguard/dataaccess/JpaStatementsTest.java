package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import jakarta.persistence.Convert;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Version;
import jakarta.persistence.criteria.CriteriaBuilder;
import jakarta.persistence.criteria.CriteriaUpdate;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.h2.jdbc.JdbcConnection;
import org.hibernate.Session;
import org.hibernate.StatelessSession;
import org.hibernate.annotations.SQLDelete;
import org.hibernate.annotations.SQLInsert;
import org.hibernate.annotations.SQLUpdate;
import org.hibernate.internal.util.SerializationHelper;
import org.hibernate.jdbc.Work;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.transaction.annotation.Transactional;

/** Writes for which Hibernate reports no entity, and guards that have a query of their own. */
class JpaStatementsTest {

    @Entity(name = "Shift")
    static class Shift {
        @Id
        Long id = IDS.incrementAndGet();

        String code = "code " + id;
        public String note;
        boolean open = true;

        @ManyToOne
        Badge badge;

        @Convert(converter = JpaRefusalTest.Shouting.class)
        String team;
    }

    @Entity(name = "Badge")
    @SQLInsert(sql = "insert into badge (code, id) values (lower(?), ?)")
    @SQLUpdate(sql = "update badge set code = lower(?) where id = ?")
    @SQLDelete(sql = "update badge set code = concat(code, ' gone') where id = ?")
    static class Badge {
        @Id
        Long id = IDS.incrementAndGet();

        String code = "BADGE " + id;
    }

    interface Shifts extends JpaRepository<Shift, Long> {
        @BloomGuarded
        boolean existsByCode(String code);

        @BloomGuarded("open-codes")
        boolean existsByCodeAndOpenTrue(String code);

        @BloomGuarded("lower-notes")
        boolean existsByNoteIgnoreCase(String lowerCase);

        @BloomGuarded("badges")
        boolean existsByBadgeId(Long id);

        @BloomGuarded("teams")
        boolean existsByTeam(String upperCase);

        @Modifying
        @Transactional
        @Query("update Shift s set s.code = lower(?2) where s.id = ?1")
        void rename(long id, String code);

        @Modifying
        @Transactional
        @BloomAdd(value = "shift-code", key = "#code")
        @Query("update Shift s set s.code = lower(?2) where s.id = ?1")
        void renameAndAdd(long id, String code);

        @BloomAdd(value = "shift-code", key = "#other")
        default void renameWhileAdding(String other, long id, String code) {
            rename(id, code);
        }

        @BloomGuarded
        Optional<Long> countByCode(String code);

        @BloomGuarded
        Optional<Boolean> existsShiftByCode(String code);

        @BloomGuarded(entity = Shift.class, attribute = "code")
        @Query("select count(s) from Shift s where s.code = ?1")
        Long howMany(String code);

        @BloomAdd(value = "lower-notes", key = "#shift.note.toLowerCase()")
        default void saveAndAdd(Shift shift) {
            saveAndFlush(shift);
        }
    }

    @Entity(name = "Rota")
    static class Rota {
        @Id
        Long id = IDS.incrementAndGet();

        @Version
        Long version;

        String code = "first";
        int weeks;
    }

    interface Rotas extends JpaRepository<Rota, Long> {
        @BloomGuarded
        boolean existsByCode(String code);
    }

    interface Badges extends JpaRepository<Badge, Long> {
        @BloomGuarded
        boolean existsByCode(String code);
    }

    /** The application's own inspector, which must go on working. */
    @SuppressWarnings("serial")
    public static class Renaming implements StatementInspector {
        @Override
        public String inspect(String sql) {
            return sql.replace("'before'", "'after'");
        }
    }

    private static final AtomicLong IDS = new AtomicLong();
    private static JpaApp app;
    private static Shifts shifts;

    @BeforeAll
    static void start() {
        app = JpaApp.start(
                JpaApp.nestedIn(JpaStatementsTest.class),
                "spring.jpa.properties.hibernate.session_factory.statement_inspector=" + Renaming.class.getName(),
                "bloom-guard.defaults.overlap=1ms",
                "bloom-guard.guards.open-codes.query=select code from shift where open",
                "bloom-guard.guards.lower-notes.query=select lower(note) from shift",
                "bloom-guard.guards.badges.query=select badge_id from shift",
                "bloom-guard.guards.teams.query=select team from shift");
        shifts = app.bean(Shifts.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    static Stream<Named<BiConsumer<EntityManager, Shift>>> bulkWrites() {
        return Stream.of(
                named("JPQL update", run("update Shift s set s.code = concat('new ', ?1) where s.id = ?1")),
                named(
                        "JPQL insert from a select",
                        run(
                                "insert into Shift (id, code, open) select 0 - id, concat('new ', str(id)), true from Shift where id = ?1")),
                named("stateless upsert", (entities, shift) -> {
                    shift.code = "new " + shift.id;
                    app.hibernate().inStatelessTransaction(session -> session.upsert(shift));
                }),
                named("a session on a connection of the application's", (entities, shift) -> {
                    try (Connection own = app.bean(DataSource.class).getConnection();
                            Session session = app.hibernate()
                                    .withOptions()
                                    .connection(own)
                                    .openSession()) {
                        session.beginTransaction();
                        session.find(Shift.class, shift.id).code = "new " + shift.id;
                        session.getTransaction().commit();
                    } catch (SQLException failure) {
                        throw new IllegalStateException(failure);
                    }
                }),
                named("JdbcTemplate", (entities, shift) -> app.sql().update(renaming(shift))),
                named("native update", runNative("update shift set code = concat('new ', id) where id = ?1")),
                named(
                        "native merge",
                        runNative("merge into shift (id, code) key (id) values (?1, concat('new ', ?1))")),
                named(
                        "select around a write",
                        (entities, shift) -> entities.createNativeQuery("select id from final table"
                                        + " (update shift set code = concat('new ', id) where id = " + shift.id + ")")
                                .getResultList()),
                named("prepared in doWork", work(shift -> connection -> {
                    try (PreparedStatement statement = connection.prepareStatement(renaming(shift))) {
                        statement.executeUpdate();
                    }
                })),
                named("batch in doWork", work(shift -> connection -> {
                    try (Statement statement = connection.createStatement()) {
                        statement.addBatch(renaming(shift));
                        statement.executeBatch();
                    }
                })),
                named("updatable result in doWork", work(shift -> connection -> {
                    String select = "select id, code from shift where id = " + shift.id;
                    try (PreparedStatement statement = connection.prepareStatement(
                                    select, ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE);
                            ResultSet row = statement.executeQuery()) {
                        row.next();
                        row.updateString("code", "new " + shift.id);
                        row.updateRow();
                    }
                })),
                named("the driver's own connection in doWork", work(shift -> connection -> {
                    try (Statement statement =
                            connection.unwrap(JdbcConnection.class).createStatement()) {
                        statement.execute(renaming(shift));
                    }
                })));
    }

    static Stream<Named<BiConsumer<EntityManager, Shift>>> plainWrites() {
        return Stream.of(
                named("JPQL update", run("update Shift s set s.code = 'new ?1' where s.id = ?1")),
                named(
                        "JPQL insert",
                        run("insert into Shift (id, code, open) values (0 - ?1, concat('new ', str(?1)), true)")),
                named("native update", runNative("update shift set code = 'new ?1' where id = ?1")),
                named(
                        "the text of Hibernate's own insert",
                        (entities, shift) -> entities.createNativeQuery(
                                        "insert into shift (badge_id,code,note,open,team,id) values (?,?,?,?,?,?)")
                                .setParameter(1, null)
                                .setParameter(2, "new " + shift.id)
                                .setParameter(3, null)
                                .setParameter(4, true)
                                .setParameter(5, null)
                                .setParameter(6, -shift.id)
                                .executeUpdate()),
                named("criteria update", (entities, shift) -> {
                    CriteriaBuilder criteria = entities.getCriteriaBuilder();
                    CriteriaUpdate<Shift> update = criteria.createCriteriaUpdate(Shift.class);
                    update.where(criteria.equal(update.from(Shift.class).get("id"), shift.id));
                    entities.createQuery(update.set("code", "new " + shift.id)).executeUpdate();
                }),
                named("doWork", work(shift -> connection -> {
                    try (PreparedStatement statement =
                            connection.prepareStatement("update shift set code = ? where id = " + shift.id)) {
                        statement.setString(1, "new " + shift.id);
                        statement.executeUpdate();
                    }
                })),
                named("the connection of the metadata", work(shift -> connection -> {
                    try (Statement statement =
                            connection.getMetaData().getConnection().createStatement()) {
                        statement.execute("update shift set code = 'new " + shift.id + "' where id = " + shift.id);
                    }
                })),
                named(
                        "JdbcTemplate",
                        (entities, shift) -> app.sql()
                                .update("update shift set code = ? where id = ?", "new " + shift.id, shift.id)));
    }

    @ParameterizedTest
    @MethodSource("plainWrites")
    void aPlainWriteIsLearnedWhateverSendsIt(BiConsumer<EntityManager, Shift> write) {
        Shift shift = saved();

        app.inTransaction(entities -> write.accept(entities, shift));

        assertThat(rejects("shift-code")).isTrue();
        assertThat(shifts.existsByCode("new " + shift.id)).isTrue();
        assertThat(app.withoutSql(() -> shifts.existsByCode("absent"))).isFalse();
    }

    private static String renaming(Shift shift) {
        return "update shift set code = concat('new ', id) where id = " + shift.id;
    }

    private static BiConsumer<EntityManager, Shift> work(Function<Shift, Work> work) {
        return (entities, shift) -> entities.unwrap(Session.class).doWork(work.apply(shift));
    }

    private static BiConsumer<EntityManager, Shift> run(String jpql) {
        return (entities, shift) ->
                entities.createQuery(jpql.replace("?1", shift.id.toString())).executeUpdate();
    }

    private static BiConsumer<EntityManager, Shift> runNative(String sql) {
        return (entities, shift) -> entities.createNativeQuery(sql.replace("?1", shift.id.toString()))
                .executeUpdate();
    }

    @ParameterizedTest
    @MethodSource("bulkWrites")
    void aBulkWriteRaisesADoubtBeforeItsCommit(BiConsumer<EntityManager, Shift> write) {
        Shift shift = saved();
        app.inTransaction(entities -> {
            write.accept(entities, shift);
            assertThat(rejects("shift-code")).isFalse();
            assertThat(shifts.existsByCode("new " + shift.id)).isTrue();
        });

        assertThat(shifts.existsByCode("new " + shift.id)).isTrue();
        app.awaitRejection(() -> shifts.existsByCode("absent"));
    }

    @Test
    void aModifyingQueryIsFoundAndRaisesNoDoubtIfItAddsItsKey() {
        Shift shift = saved();
        shifts.renameAndAdd(shift.id, "announced");
        assertThat(rejects("shift-code")).isTrue();
        assertThat(shifts.existsByCode("announced")).isTrue();

        shifts.rename(shift.id, "unannounced");
        assertThat(shifts.existsByCode("unannounced")).isTrue();
    }

    @Test
    void bloomAddOfACallerDoesNotVouchForAModifyingQuery() {
        Shift shift = saved();

        shifts.renameWhileAdding("another key", shift.id, "renamed inside");

        assertThat(shifts.existsByCode("renamed inside")).isTrue();
    }

    @Test
    void rejectedCountsAndTestsAnswerAsTheDatabaseDoes() {
        saved();

        assertThat(app.withoutSql(() -> shifts.countByCode("absent"))).hasValue(0L);
        assertThat(app.withoutSql(() -> shifts.existsShiftByCode("absent"))).hasValue(false);
        app.awaitRejection(() -> shifts.howMany("absent") != 0);
    }

    @Test
    void statementsThatCannotStoreAKeyRaiseNoDoubt() {
        Shift shift = saved();
        app.inTransaction(entities -> {
            run("update Shift s set s.note = s.code where s.code = 'x'").accept(entities, shift);
            runNative("update badge set code = 'x' where id = 0").accept(entities, shift);
            run("delete from Shift s where s.id = ?1").accept(entities, shift);
            assertThat(entities.createNativeQuery("select 'before'").getSingleResult())
                    .isEqualTo("after");
            Boolean selects = entities.unwrap(Session.class).doReturningWork(connection -> {
                try (Statement statement = connection.createStatement()) {
                    statement.execute("update shift set note = 'x' where id = 0");
                    return statement.execute("select code from shift");
                }
            });
            assertThat(selects).isTrue();
            entities.unwrap(Session.class).setJdbcBatchSize(10);
            entities.persist(new Shift());
            entities.flush();
            assertThat(rejects("shift-code")).isTrue();
        });
    }

    @Test
    void theDoubtLastsAsLongAsATransactionThatSpringDoesNotKnow() {
        Shift shift = saved();
        try (StatelessSession session = app.hibernate().openStatelessSession()) {
            session.beginTransaction();
            session.createNativeMutationQuery("update shift set code = lower('by hand') where id = " + shift.id)
                    .executeUpdate();
            // It sees its own row, so no other connection can answer for it.
            assertThat(app.guard("shift-code").mightExist("by hand")).isTrue();
            app.guard("shift-code").rebuild().join();
            assertThat(rejects("shift-code")).isFalse();
            session.getTransaction().commit();
        }

        assertThat(shifts.existsByCode("by hand")).isTrue();
        settle("shift-code");
    }

    @Test
    void aLookupPassesWhileAStatelessSessionOnItsThreadMayHoldABatch() {
        settle("shift-code");
        try (StatelessSession session = app.hibernate().openStatelessSession()) {
            session.setJdbcBatchSize(10);
            session.beginTransaction();
            Shift shift = new Shift();
            session.insert(shift);

            long rejected = app.guard("shift-code").status().rejected();
            shifts.existsByCode(shift.code);
            assertThat(app.guard("shift-code").status().rejected()).isEqualTo(rejected);
            session.getTransaction().commit();

            assertThat(shifts.existsByCode(shift.code)).isTrue();
            assertThat(app.withoutSql(() -> shifts.existsByCode("absent"))).isFalse();
        }
    }

    @Test
    void aSessionWithItsOwnInspectorKeepsItAndIsWatched() {
        Shift shift = saved();
        StatementInspector own = sql -> sql.replace("'before'", "'inspected'");
        try (Session session =
                app.hibernate().withOptions().statementInspector(own).openSession()) {
            session.beginTransaction();
            session.persist(new Shift());
            session.flush();
            assertThat(rejects("shift-code")).isTrue();
            session.createNativeMutationQuery("update shift set code = 'before' where id = " + shift.id)
                    .executeUpdate();
            session.getTransaction().commit();
        }

        assertThat(shifts.existsByCode("inspected")).isTrue();
    }

    @Test
    void aSessionCanBeSerializedAndIsWatchedAfterwards() {
        Shift shift = saved();
        try (Session original = app.hibernate().withOptions().openSession();
                Session copy = (Session) SerializationHelper.clone(original)) {
            copy.beginTransaction();
            copy.createNativeMutationQuery(renaming(shift)).executeUpdate();
            copy.getTransaction().commit();
        }

        assertThat(shifts.existsByCode("new " + shift.id)).isTrue();
    }

    @Test
    void aKeyThatIsWrittenBackOverABulkUpdateIsFoundDespiteAVersion() {
        Rota rota = new Rota();
        app.persist(rota);
        try (Session session = app.hibernate().openSession()) {
            Rota stale = session.find(Rota.class, rota.id);
            app.inTransaction(entities ->
                    entities.createQuery("update Rota set code = 'bulk'").executeUpdate());
            await().atMost(Duration.ofSeconds(30)).until(() -> {
                settle("rota-code");
                return !app.guard("rota-code").mightExist("first");
            });
            session.beginTransaction();
            stale.weeks++;
            session.getTransaction().commit();
        }

        assertThat(app.bean(Rotas.class).existsByCode("first")).isTrue();
    }

    @Test
    void keysThatCustomSqlStoresAreFound() {
        Badges badges = app.bean(Badges.class);
        Badge badge = new Badge();
        settle("badge-code");
        app.persist(badge);
        assertThat(badges.existsByCode("badge " + badge.id)).isTrue();

        settle("badge-code");
        app.inTransaction(entities -> entities.find(Badge.class, badge.id).code = "CHANGED");
        assertThat(badges.existsByCode("changed")).isTrue();

        settle("badge-code");
        badges.deleteById(badge.id);
        assertThat(badges.existsByCode("changed gone")).isTrue();
    }

    @Test
    void aGuardWithAQueryLearnsColumnsForeignKeysAndConvertedValues() {
        Shift shift = new Shift();
        shift.badge = new Badge();
        shift.team = "night";
        shift.open = false;
        app.persist(shift.badge);
        List<String> guards = List.of("open-codes", "badges", "teams");
        guards.forEach(JpaStatementsTest::settle);
        app.inTransaction(entities -> {
            entities.persist(shift);
            assertThat(shifts.existsByTeam("NIGHT")).as("before its flush").isTrue();
            assertThat(guards).allMatch(JpaStatementsTest::rejects);
        });
        assertThat(shifts.existsByBadgeId(shift.badge.id)).isTrue();
        assertThat(shifts.existsByTeam("NIGHT")).isTrue();

        // The row does not meet the query's condition yet, so a rebuild forgets its key.
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            app.guard("open-codes").rebuild().join();
            return !app.guard("open-codes").mightExist(shift.code);
        });
        app.inTransaction(entities -> entities.find(Shift.class, shift.id).open = true);
        assertThat(shifts.existsByCodeAndOpenTrue(shift.code)).isTrue();
        assertThat(guards).allMatch(JpaStatementsTest::rejects);
    }

    @Test
    void aQueryThatComputesItsKeyAlwaysConfirms() {
        Shift announced = new Shift();
        announced.note = "Announced";
        shifts.saveAndAdd(announced);
        assertThat(shifts.existsByNoteIgnoreCase("announced")).isTrue();

        Shift silent = new Shift();
        silent.note = "Silent";
        shifts.save(silent);
        assertThat(shifts.existsByNoteIgnoreCase("silent")).isTrue();
        assertThat(rejects("lower-notes")).isFalse();
        app.awaitRejection(() -> shifts.existsByNoteIgnoreCase("absent"));
    }

    private static Shift saved() {
        Shift shift = new Shift();
        app.persist(shift);
        settle("shift-code");
        return shift;
    }

    private static boolean rejects(String guard) {
        return app.guard(guard).status().rejecting();
    }

    /** Ends any doubt, since a guard that is in doubt already would find every key and prove nothing. */
    private static void settle(String guard) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30))
                .until(() -> {
                    app.guard(guard).trustAgain().join();
                    return rejects(guard);
                });
    }
}
