/** Bloom filters in Redis, for an application that uses Spring Data Redis. */
@NullMarked
package dev.bloomguard.spring.redis;

import org.jspecify.annotations.NullMarked;
