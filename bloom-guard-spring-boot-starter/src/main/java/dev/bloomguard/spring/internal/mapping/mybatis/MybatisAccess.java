package dev.bloomguard.spring.internal.mapping.mybatis;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.DataAccess.RejectionResult;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Tells the guards what MyBatis does, and with MyBatis-Plus infers guards from its entities. */
public final class MybatisAccess implements DataAccess {

    static final boolean HAS_PLUS = isPresent("com.baomidou.mybatisplus.core.mapper.BaseMapper")
            && isPresent("org.mybatis.spring.mapper.MapperFactoryBean");

    private final ListableBeanFactory beans;
    private final MybatisFactories factories;
    private final @Nullable PlusEntities entities;

    public MybatisAccess(ListableBeanFactory beans, MybatisFactories factories) {
        this.beans = beans;
        this.factories = factories;
        this.entities = HAS_PLUS ? new PlusEntities(beans, factories) : null;
    }

    static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, MybatisAccess.class.getClassLoader());
    }

    @Override
    public String describeEntities() {
        return "MyBatis-Plus's entities, which are " + (entities == null ? "[]" : entities.names());
    }

    @Override
    public @Nullable InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        return entities == null ? null : entities.infer(method);
    }

    @Override
    public @Nullable MappedKeys attribute(String guardName, String entity, String attribute) {
        return entities == null ? null : entities.attribute(guardName, entity, attribute);
    }

    @Override
    public List<Connection> connectionsInUse() {
        return TrackedSession.connectionsInUse();
    }

    @Override
    public boolean mayHoldUnsentRows() {
        return TrackedSession.anyHoldsABatch();
    }

    /** A batch is left to its owner, who may be waiting to read its update counts. */
    @Override
    public boolean flush() {
        return !mayHoldUnsentRows();
    }

    @Override
    public boolean locks(AnnotatedMethod<BloomGuarded> method) {
        return method.isOnInterfaceOnly() && new MapperStatements(beans, factories).lock(method);
    }

    @Override
    public @Nullable RejectionResult rejectionOf(AnnotatedMethod<BloomGuarded> method) {
        return EmptyResults.of(method, factories);
    }
}
