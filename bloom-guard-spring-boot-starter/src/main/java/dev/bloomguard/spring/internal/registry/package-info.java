/** The guards of one application, and their warm-up. */
@NullMarked
package dev.bloomguard.spring.internal.registry;

import org.jspecify.annotations.NullMarked;
