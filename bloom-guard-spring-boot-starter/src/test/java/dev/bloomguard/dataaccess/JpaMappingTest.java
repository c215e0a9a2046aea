package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.testservers.Database;
import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.PrimaryKeyJoinColumn;
import jakarta.persistence.SecondaryTable;
import jakarta.persistence.Table;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.annotations.SoftDelete;
import org.hibernate.type.SqlTypes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.Repository;

/** Each key must hash alike as an argument, in a written entity and in a scanned column, and be bound as Hibernate binds it. */
class JpaMappingTest {

    private static final UUID PRESENT = UUID.fromString("123e4567-e89b-42d3-a456-426614174000");
    private static final UUID ABSENT = UUID.fromString("00000000-e89b-42d3-a456-426614174000");
    private static final LocalDate DAY = LocalDate.of(2024, 2, 29);

    enum Size {
        SMALL,
        LARGE
    }

    public static class SizeCodes implements AttributeConverter<Size, String> {
        @Override
        public String convertToDatabaseColumn(Size size) {
            return size == null ? null : size.name().substring(0, 1);
        }

        @Override
        public Size convertToEntityAttribute(String code) {
            return "L".equals(code) ? Size.LARGE : Size.SMALL;
        }
    }

    @Embeddable
    record Address(String zip, String street) {}

    @Entity(name = "Sample")
    @Table(name = "`Order`", schema = "shop")
    @SecondaryTable(name = "extra")
    static class Sample {
        @Id
        Long id = 1L;

        @Column(name = "`Group`")
        String quoted = "Zoë";

        @Column(table = "extra")
        String secondary = "second";

        @Embedded
        Address address = new Address("6011", "Cuba");

        Size ordinal = Size.LARGE;

        @Enumerated(EnumType.STRING)
        Size named = Size.LARGE;

        @Convert(converter = SizeCodes.class)
        Size coded = Size.LARGE;

        UUID plainUuid = PRESENT;

        @JdbcTypeCode(SqlTypes.BINARY)
        UUID binaryUuid = PRESENT;

        @JdbcTypeCode(SqlTypes.CHAR)
        UUID textUuid = PRESENT;

        @Column(precision = 10, scale = 2)
        BigDecimal price = new BigDecimal("1.005");

        @Column(length = 3)
        String clipped = "ab";

        char letter = 'x';
        int amount = 42;
        byte[] digest = {1, 2, 3};
    }

    @Embeddable
    record SlotId(String room, Size bed, LocalDate night) implements Serializable {}

    @Entity(name = "Slot")
    static class Slot {
        @EmbeddedId
        SlotId id = new SlotId("a", Size.LARGE, DAY);
    }

    record LineId(String region, Long id) implements Serializable {}

    @Entity(name = "Line")
    @IdClass(LineId.class)
    static class Line {
        @Id
        String region = "north";

        @Id
        Long id = 5L;
    }

    @Entity(name = "Animal")
    static class Animal {
        @Id
        Long id = 1L;
    }

    @Entity(name = "Dog")
    static class Dog extends Animal {
        String tag = "dog";
    }

    @Entity(name = "Vehicle")
    @Inheritance(strategy = InheritanceType.JOINED)
    static class Vehicle {
        @Id
        Long id = 1L;

        String plate = "plate";
    }

    @Entity(name = "Truck")
    @PrimaryKeyJoinColumn(name = "truck_id")
    static class Truck extends Vehicle {
        String axle = "axle";
    }

    @Entity(name = "Payment")
    @Inheritance(strategy = InheritanceType.TABLE_PER_CLASS)
    abstract static class Payment {
        @Id
        Long id;

        String receipt;
    }

    @Entity(name = "Cash")
    static class Cash extends Payment {
        Cash() {
            id = 1L;
            receipt = "cash";
        }
    }

    @Entity(name = "Card")
    static class Card extends Payment {
        String brand = "brand";

        Card() {
            id = 2L;
            receipt = "card";
        }
    }

    @Entity(name = "Hidden")
    @SQLRestriction("shown = true")
    static class Hidden {
        @Id
        Long id = 1L;

        boolean shown;
    }

    @Entity(name = "Binned")
    @SoftDelete
    static class Binned {
        @Id
        Long id = 1L;
    }

    @NoRepositoryBean
    interface ById<T, I> extends Repository<T, I> {
        @BloomGuarded
        boolean existsById(I id);
    }

    interface Samples extends ById<Sample, Long> {
        @BloomGuarded
        boolean existsByQuoted(String key);

        @BloomGuarded
        boolean existsBySecondary(String key);

        @BloomGuarded
        boolean existsByAddressZip(String key);

        @BloomGuarded
        boolean existsByAddress(Address key);

        @BloomGuarded
        boolean existsByOrdinal(Size key);

        @BloomGuarded
        boolean existsByNamed(Size key);

        @BloomGuarded
        boolean existsByCoded(Size key);

        @BloomGuarded
        boolean existsByPlainUuid(UUID key);

        @BloomGuarded
        boolean existsByBinaryUuid(UUID key);

        @BloomGuarded
        boolean existsByTextUuid(UUID key);

        @BloomGuarded
        boolean existsByPrice(BigDecimal key);

        @BloomGuarded
        boolean existsByClipped(String key);

        @BloomGuarded
        boolean existsByLetter(char key);

        @BloomGuarded
        boolean existsByAmount(int key);

        @BloomGuarded
        boolean existsByDigest(byte[] key);
    }

    interface Slots extends ById<Slot, SlotId> {
        @BloomGuarded
        boolean existsByIdRoom(String key);
    }

    interface Lines extends ById<Line, LineId> {
        @BloomGuarded
        boolean existsByRegion(String key);
    }

    interface Dogs extends ById<Dog, Long> {
        @BloomGuarded
        boolean existsByTag(String key);
    }

    interface Vehicles extends ById<Vehicle, Long> {}

    interface Trucks extends ById<Truck, Long> {
        @BloomGuarded
        boolean existsByPlate(String key);

        @BloomGuarded
        boolean existsByAxle(String key);
    }

    interface Payments extends ById<Payment, Long> {
        @BloomGuarded
        boolean existsByReceipt(String key);
    }

    interface Cards extends ById<Card, Long> {
        @BloomGuarded
        boolean existsByReceipt(String key);

        @BloomGuarded
        boolean existsByBrand(String key);
    }

    interface Hiddens extends ById<Hidden, Long> {}

    interface Binneds extends ById<Binned, Long> {}

    private JpaApp app;
    private boolean confirming;

    @ParameterizedTest
    @EnumSource
    void keysAreFoundOnceWrittenOnceScannedAndOnceConfirmed(Server server) {
        Database database = server.newDatabase();
        // The schemas of MySQL and MariaDB are their databases, and Hibernate leaves them out.
        String schemas = "spring.jpa.properties.hibernate.hbm2ddl.create_namespaces="
                + (server == Server.H2 || server == Server.POSTGRESQL);
        List<Class<?>> types = JpaApp.nestedIn(JpaMappingTest.class);
        try (JpaApp writer = JpaApp.start(database, types, schemas)) {
            app = writer;
            Sample sample = new Sample();
            // H2 refuses the spaces that the others cut off.
            sample.clipped = server == Server.H2 ? "ab " : "ab    ";
            app.persist(sample, new Slot(), new Line(), new Dog(), new Truck(), new Cash(), new Card());
            app.persist(new Hidden(), new Binned());
            checkEveryKey(server);
            app.inTransaction(entities -> entities.remove(entities.find(Binned.class, 1L)));
        }
        try (JpaApp scanner = JpaApp.start(database, types, "spring.jpa.hibernate.ddl-auto=none")) {
            app = scanner;
            checkEveryKey(server);
            app.sql().update("update hidden set shown = true");
            app.sql().update("update binned set deleted = false");
            check(app.bean(Hiddens.class)::existsById, 1L, 2L);
            check(app.bean(Binneds.class)::existsById, 1L, 2L);
        }
        try (JpaApp confirmer = JpaApp.start(
                database,
                types,
                "spring.jpa.hibernate.ddl-auto=none",
                "bloom-guard.sharing=database",
                "bloom-guard.defaults.warm-up=none")) {
            app = confirmer;
            confirming = true;
            checkEveryKey(server);
        }
    }

    private void checkEveryKey(Server server) {
        Samples samples = app.bean(Samples.class);
        check(samples::existsById, 1L, 2L);
        check(samples::existsByQuoted, server == Server.MARIADB ? "ZOE " : "Zoë", "Ada");
        check(samples::existsBySecondary, "second", "third");
        check(samples::existsByAddressZip, "6011", "6012");
        check(samples::existsByAddress, new Address("6011", "Cuba"), new Address("Cuba", "6011"));
        check(samples::existsByOrdinal, Size.LARGE, Size.SMALL);
        check(samples::existsByNamed, Size.LARGE, Size.SMALL);
        check(samples::existsByCoded, Size.LARGE, Size.SMALL);
        check(samples::existsByPlainUuid, PRESENT, ABSENT);
        check(samples::existsByBinaryUuid, PRESENT, ABSENT);
        check(samples::existsByTextUuid, PRESENT, ABSENT);
        check(samples::existsByPrice, new BigDecimal("1.010"), new BigDecimal("1.02"));
        check(samples::existsByClipped, "ab ", "abc");
        check(samples::existsByLetter, 'x', 'y');
        check(samples::existsByAmount, 42, 43);
        check(samples::existsByDigest, new byte[] {1, 2, 3}, new byte[] {1, 2});

        check(app.bean(Slots.class)::existsById, new SlotId("a", Size.LARGE, DAY), new SlotId("a", Size.SMALL, DAY));
        check(app.bean(Slots.class)::existsByIdRoom, "a", "b");
        check(app.bean(Lines.class)::existsById, new LineId("north", 5L), new LineId("north", 6L));
        check(app.bean(Lines.class)::existsByRegion, "north", "south");

        check(app.bean(Dogs.class)::existsById, 1L, 2L);
        check(app.bean(Dogs.class)::existsByTag, "dog", "cat");
        check(app.bean(Vehicles.class)::existsById, 1L, 2L);
        check(app.bean(Trucks.class)::existsById, 1L, 2L);
        check(app.bean(Trucks.class)::existsByPlate, "plate", "no");
        check(app.bean(Trucks.class)::existsByAxle, "axle", "no");
        check(app.bean(Payments.class)::existsById, 1L, 3L);
        check(app.bean(Payments.class)::existsById, 2L, 3L);
        check(app.bean(Payments.class)::existsByReceipt, "cash", "no");
        check(app.bean(Payments.class)::existsByReceipt, "card", "no");
        check(app.bean(Cards.class)::existsById, 2L, 1L);
        check(app.bean(Cards.class)::existsByReceipt, "card", "cash");
        check(app.bean(Cards.class)::existsByBrand, "brand", "no");
    }

    private <K> void check(Predicate<K> exists, K present, K absent) {
        if (confirming) {
            app.awaitRejection(() -> exists.test(absent));
        } else {
            assertThat(app.withoutSql(() -> exists.test(absent))).isFalse();
        }
        assertThat(exists.test(present)).as("%s exists", present).isTrue();
    }
}
