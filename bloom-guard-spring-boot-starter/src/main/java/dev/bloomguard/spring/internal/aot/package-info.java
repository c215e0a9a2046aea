/** Tells Spring's ahead-of-time processing what the library reads by reflection. Not for users. */
@NullMarked
package dev.bloomguard.spring.internal.aot;

import org.jspecify.annotations.NullMarked;
