/** The guard itself: the decision, the filter and its swap, doubts, scans, the audit and confirmation. */
@NullMarked
package dev.bloomguard.internal.engine;

import org.jspecify.annotations.NullMarked;
