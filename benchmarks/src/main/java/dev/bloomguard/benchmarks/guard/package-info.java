/** Guards under load: through Spring, with Redis, and on PostgreSQL. */
@NullMarked
package dev.bloomguard.benchmarks.guard;

import org.jspecify.annotations.NullMarked;
