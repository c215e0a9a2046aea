/** How the guards of several instances tell each other of new keys. */
@NullMarked
package dev.bloomguard.sharing;

import org.jspecify.annotations.NullMarked;
