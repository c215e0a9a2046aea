/** Infers guards from Spring Data: the key from a method's name, and for JDBC, R2DBC and MongoDB its place from the mapping. */
@NullMarked
package dev.bloomguard.spring.internal.mapping.data;

import org.jspecify.annotations.NullMarked;
