/** Reads from SQL text which table a query selects its keys from, and what a statement writes. */
@NullMarked
package dev.bloomguard.spring.internal.sql;

import org.jspecify.annotations.NullMarked;
