package dev.bloomguard.spring.internal.jpa;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.RepositoryDefinition;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.util.ClassUtils;

/** The entity and id types that a Spring Data repository declares. */
record RepositoryTypes(Class<?> entity, Class<?> id) {

    /** Reads a repository's interface or its proxy. Returns null for any other type. */
    static @Nullable RepositoryTypes of(Class<?> beanType) {
        return Stream.of(ClassUtils.getAllInterfacesForClass(beanType))
                .filter(type ->
                        Repository.class.isAssignableFrom(type) || type.isAnnotationPresent(RepositoryDefinition.class))
                .findFirst()
                .map(AbstractRepositoryMetadata::getMetadata)
                .map(metadata -> new RepositoryTypes(metadata.getDomainType(), metadata.getIdType()))
                .orElse(null);
    }
}
