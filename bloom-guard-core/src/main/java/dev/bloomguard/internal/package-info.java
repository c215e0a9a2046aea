/** What the starter needs of a guard. Not for users. */
@NullMarked
package dev.bloomguard.internal;

import org.jspecify.annotations.NullMarked;
