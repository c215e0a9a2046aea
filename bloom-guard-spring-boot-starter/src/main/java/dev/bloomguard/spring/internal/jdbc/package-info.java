/** Reads keys over plain JDBC, and finds out how the database compares them. */
@NullMarked
package dev.bloomguard.spring.internal.jdbc;

import org.jspecify.annotations.NullMarked;
