/** Experiments on the filters that stand alone. Each is a program that prints a Markdown table. */
@NullMarked
package dev.bloomguard.benchmarks.filters;

import org.jspecify.annotations.NullMarked;
