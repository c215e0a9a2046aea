/** The sample on PostgreSQL under an HTTP flood: each defence against absent keys, in each situation. */
@NullMarked
package dev.bloomguard.benchmarks.flood;

import org.jspecify.annotations.NullMarked;
