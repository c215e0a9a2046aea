/** Guards: they answer lookups for keys that do not exist, and pass the call in any doubt. */
@NullMarked
package dev.bloomguard;

import org.jspecify.annotations.NullMarked;
