/** Races for jcstress. */
@NullMarked
package dev.bloomguard.benchmarks.stress;

import org.jspecify.annotations.NullMarked;
