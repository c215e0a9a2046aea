/** Key formats: a key becomes one 64-bit hash, or "cannot tell". */
@NullMarked
package dev.bloomguard.key;

import org.jspecify.annotations.NullMarked;
