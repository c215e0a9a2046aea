/** What a guard costs an application that writes through JPA. */
@NullMarked
package dev.bloomguard.benchmarks.jpa;

import org.jspecify.annotations.NullMarked;
