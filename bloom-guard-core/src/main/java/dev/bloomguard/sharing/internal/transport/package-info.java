/** What members and the roster both run on: the clock, the lock, the keys in Redis, and the Lua scripts. */
@NullMarked
package dev.bloomguard.sharing.internal.transport;

import org.jspecify.annotations.NullMarked;
