/** The bit layout and sizing of in-memory filters. Not for users. */
@NullMarked
package dev.bloomguard.filter.internal;

import org.jspecify.annotations.NullMarked;
