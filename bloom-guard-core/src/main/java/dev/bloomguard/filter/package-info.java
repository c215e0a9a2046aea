/** Bloom filters for use on their own. */
@NullMarked
package dev.bloomguard.filter;

import org.jspecify.annotations.NullMarked;
