/** Filters that live in Redis, and the sharing of guards through it. It needs Redisson on the classpath. */
@NullMarked
package dev.bloomguard.redis;

import org.jspecify.annotations.NullMarked;
