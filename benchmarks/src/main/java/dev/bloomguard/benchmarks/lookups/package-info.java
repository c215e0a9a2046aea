/** What a guard saves and costs an ordinary application, counted at the database server. */
@NullMarked
package dev.bloomguard.benchmarks.lookups;

import org.jspecify.annotations.NullMarked;
