/**
 * Guards for MyBatis and MyBatis-Plus.
 *
 * <p>Writes are learned at the connection that MyBatis gives its executors. Only there is a statement final: every
 * plug-in has rewritten its SQL, every type handler has converted its values, and it does not matter which executor or
 * which session sent it. {@code WatchedFactories} puts a {@code WatchedSession} around each MyBatis transaction. For SQL
 * that may add a key, the session makes a {@code KeyPlan} for each guard and hands out a {@code WatchedStatement}, whose
 * parameters turn the plans into {@code NewKeys}. An {@code Execution} gives those to the guards before the commit.
 */
@NullMarked
package dev.bloomguard.spring.internal.mybatis;

import org.jspecify.annotations.NullMarked;
