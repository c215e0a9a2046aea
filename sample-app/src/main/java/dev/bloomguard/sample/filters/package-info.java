/** Three uses of a Bloom filter on its own, in memory or, under the {@code redis} profile, in Redis. */
@NullMarked
package dev.bloomguard.sample.filters;

import org.jspecify.annotations.NullMarked;
