/** The clock and the threads that the guards of one application share. */
@NullMarked
package dev.bloomguard.internal.runtime;

import org.jspecify.annotations.NullMarked;
