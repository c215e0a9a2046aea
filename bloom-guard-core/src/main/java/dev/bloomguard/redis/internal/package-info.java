/** The port through which scripts reach Redis, and its adapter for Redisson. Not for users. */
@NullMarked
package dev.bloomguard.redis.internal;

import org.jspecify.annotations.NullMarked;
