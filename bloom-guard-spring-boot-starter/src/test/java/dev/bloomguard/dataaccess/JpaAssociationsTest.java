package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.spring.BloomGuarded;
import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.repository.Repository;

/** Columns that are mapped both as an attribute and by an association. */
class JpaAssociationsTest {

    @Entity(name = "Customer")
    static class Customer {
        @Id
        Long id = 1L;

        @OneToMany
        @JoinColumn(name = "owner_id")
        List<Note> owned;

        @OneToMany
        @JoinColumn(name = "reader_id", insertable = false, updatable = false)
        List<Note> read;

        @ElementCollection
        List<String> tags;
    }

    @Entity(name = "Tag")
    @Table(name = "customer_tags")
    static class Tag {
        @Id
        String tags;
    }

    @Entity(name = "Note")
    static class Note {
        @Id
        Long id = 1L;

        @Column(name = "owner_id")
        Long ownerId;

        @Column(name = "reader_id")
        Long readerId = 1L;

        @ManyToOne
        @JoinColumn(name = "reader_id", insertable = false, updatable = false)
        Customer reader;
    }

    interface Notes extends Repository<Note, Long> {
        @BloomGuarded
        boolean existsByReaderId(Long id);
    }

    private static final List<Class<?>> TYPES = JpaApp.nestedIn(JpaAssociationsTest.class);

    @ParameterizedTest
    @CsvSource({"Note, ownerId, owned", "Tag, tags, tags"})
    void keyThatAnAssociationWritesIsRefused(String entity, String attribute, String association) {
        assertThatThrownBy(() -> JpaApp.start(
                                TYPES,
                                "bloom-guard.guards.g.entity=" + entity,
                                "bloom-guard.guards.g.attribute=" + attribute)
                        .close())
                .hasStackTraceContaining(
                        entity + "." + attribute + " is also written through the association '" + association + "'");
    }

    @Test
    void keyThatAssociationsOnlyReadIsGuarded() {
        try (JpaApp app = JpaApp.start(TYPES)) {
            app.persist(new Customer(), new Note());
            Notes notes = app.bean(Notes.class);
            assertThat(notes.existsByReaderId(1L)).isTrue();
            assertThat(app.withoutSql(() -> notes.existsByReaderId(2L))).isFalse();
        }
    }
}
