/** Runs the benchmarks and writes their results into the docs. */
@NullMarked
package dev.bloomguard.benchmarks;

import org.jspecify.annotations.NullMarked;
