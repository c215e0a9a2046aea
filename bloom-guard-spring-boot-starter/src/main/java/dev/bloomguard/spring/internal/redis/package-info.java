/** Finds the application's Redis client, and runs scripts through Spring Data Redis. */
@NullMarked
package dev.bloomguard.spring.internal.redis;

import org.jspecify.annotations.NullMarked;
