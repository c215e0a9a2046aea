/** Turns each annotated method into a plan at start-up, and runs that plan on a call. Not for users. */
@NullMarked
package dev.bloomguard.spring.internal.aop;

import org.jspecify.annotations.NullMarked;
