/** Scans keys and confirms them over plain JDBC. */
@NullMarked
package dev.bloomguard.spring.internal.jdbc;

import org.jspecify.annotations.NullMarked;
