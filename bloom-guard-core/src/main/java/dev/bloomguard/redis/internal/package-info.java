/** The port through which scripts reach Redis, its adapter for Redisson, and the scripts of the sharing protocol. */
@NullMarked
package dev.bloomguard.redis.internal;

import org.jspecify.annotations.NullMarked;
