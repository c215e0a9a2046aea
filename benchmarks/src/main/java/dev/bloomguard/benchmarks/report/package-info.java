/** Runs JMH and prints results. */
@NullMarked
package dev.bloomguard.benchmarks.report;

import org.jspecify.annotations.NullMarked;
