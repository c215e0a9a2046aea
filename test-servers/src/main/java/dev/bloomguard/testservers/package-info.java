/**
 * Real servers for tests and benchmarks, each on a free loopback port and in a temporary folder. Closing one ends its
 * process and deletes its folder; the JVM's exit does the same for any left open.
 *
 * <p>Start servers in a test or a {@code @BeforeAll} method, not in a static initializer: a missing program skips the
 * test through a JUnit assumption, which JUnit does not see inside an {@code ExceptionInInitializerError}.
 */
@NullMarked
package dev.bloomguard.testservers;

import org.jspecify.annotations.NullMarked;
