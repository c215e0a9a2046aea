/** The in-memory filter beside its peers. */
@NullMarked
package dev.bloomguard.benchmarks.memory;

import org.jspecify.annotations.NullMarked;
