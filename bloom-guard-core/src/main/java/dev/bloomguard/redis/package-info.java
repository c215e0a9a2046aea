/**
 * Filters that live in Redis, and the sharing of guards through it. They need Redisson 3.27 or later on the classpath,
 * or the starter and Spring Data Redis.
 */
@NullMarked
package dev.bloomguard.redis;

import org.jspecify.annotations.NullMarked;
