/** What the library's own sources tell a guard beyond the public interfaces. */
@NullMarked
package dev.bloomguard.internal.source;

import org.jspecify.annotations.NullMarked;
