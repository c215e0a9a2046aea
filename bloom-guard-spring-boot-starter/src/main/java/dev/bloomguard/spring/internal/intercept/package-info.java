/** Turns each annotated method into a plan once, and runs that plan on each call. */
@NullMarked
package dev.bloomguard.spring.internal.intercept;

import org.jspecify.annotations.NullMarked;
