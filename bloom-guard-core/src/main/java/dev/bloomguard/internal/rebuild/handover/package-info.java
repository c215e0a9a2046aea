/**
 * Lets one instance scan a large source for all that wait, and hands its filter to them.
 *
 * <p>A guard of a million keys or more queues for each rebuild, and its periodic rebuilds fall on the same moments on all
 * instances. After a second without new askers one instance scans. Its filter serves all who asked before that scan began and
 * have the same query, key format and error rate. An older filter is never used, since a migration may have added rows, and
 * an instance whose audit looks for a row scans for itself.
 *
 * <p>The filter travels in checksummed chunks of 512 KiB, which are deleted when the last instance has them, or expire. If
 * it cannot travel, each instance scans in turn. A scanner that is silent for 10 seconds loses its turn, and if the queue
 * cannot be used, each scans alone. A seeded simulation among the tests runs these rules through faults.
 */
@NullMarked
package dev.bloomguard.internal.rebuild.handover;

import org.jspecify.annotations.NullMarked;
