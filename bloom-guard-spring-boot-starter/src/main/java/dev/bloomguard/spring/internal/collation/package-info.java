/** Finds out how a database compares the values of a column, and hashes keys in the same way. */
@NullMarked
package dev.bloomguard.spring.internal.collation;

import org.jspecify.annotations.NullMarked;
