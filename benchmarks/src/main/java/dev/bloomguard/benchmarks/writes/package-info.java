/** What a guard costs an application that writes through JPA or MyBatis. */
@NullMarked
package dev.bloomguard.benchmarks.writes;

import org.jspecify.annotations.NullMarked;
