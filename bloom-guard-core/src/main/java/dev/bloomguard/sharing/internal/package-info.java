/** The sharing protocol. Not for users. */
@NullMarked
package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.NullMarked;
