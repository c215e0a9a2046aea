/** Builds the guards from the {@code bloom-guard} properties. The property names are stable; these types are not. */
@NullMarked
package dev.bloomguard.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
