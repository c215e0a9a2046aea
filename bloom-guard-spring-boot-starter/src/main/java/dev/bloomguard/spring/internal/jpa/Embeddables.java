package dev.bloomguard.spring.internal.jpa;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.CompositeIdentifierMapping;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.property.access.spi.Getter;
import org.jspecify.annotations.Nullable;

/** Reads Hibernate's mappings of embeddables, embedded ids and id classes alike. */
final class Embeddables {

    private Embeddables() {}

    /** Whether the part is an embeddable with a column for each attribute, and not one in a JSON or struct column. */
    static boolean hasOwnColumns(ModelPart part) {
        return part instanceof EmbeddableValuedModelPart embedded
                && embedded.getEmbeddableTypeDescriptor().getAggregateMapping() == null;
    }

    /** The attributes of an embeddable, in alphabetical order. */
    static List<AttributeMapping> attributesOf(ModelPart embeddable) {
        List<AttributeMapping> attributes = new ArrayList<>();
        ((EmbeddableValuedModelPart) embeddable)
                .getEmbeddableTypeDescriptor()
                .getAttributeMappings()
                .forEach(attributes::add);
        attributes.sort(Comparator.comparing(AttributeMapping::getAttributeName));
        return attributes;
    }

    static @Nullable AttributeMapping attribute(ModelPart parent, String name) {
        return parent instanceof EmbeddableValuedModelPart embedded
                ? embedded.getEmbeddableTypeDescriptor().findAttributeMapping(name)
                : null;
    }

    static Class<?> javaTypeOf(ModelPart embeddable) {
        return valueType(embeddable).getMappedJavaType().getJavaTypeClass();
    }

    static Getter getter(ModelPart embeddable, String name) {
        return valueType(embeddable)
                .findAttributeMapping(name)
                .getPropertyAccess()
                .getGetter();
    }

    /** The value of an id with an id class is an instance of that class, while its columns belong to the entity. */
    private static EmbeddableMappingType valueType(ModelPart embeddable) {
        return embeddable instanceof CompositeIdentifierMapping id
                ? id.getMappedIdEmbeddableTypeDescriptor()
                : ((EmbeddableValuedModelPart) embeddable).getEmbeddableTypeDescriptor();
    }
}
