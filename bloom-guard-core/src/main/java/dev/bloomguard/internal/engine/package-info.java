/**
 * The guard itself. {@code Guard} wires the parts from the packages beside this one, {@code Lookups} takes each lookup through
 * them, and {@code GuardDiagnosis} reports on them. The packages, and their classes, depend on each other in one direction.
 *
 * <h2>Lock order</h2>
 *
 * <p>A thread takes locks from the top down. A lookup that the filter answers takes none but the recheck's and the audit
 * sampler's, and in a flood not those. No lock in this list is held during I/O.
 *
 * <ol>
 *   <li>An open write; {@code Audit}; {@code Recheck}
 *   <li>The sharing member's monitor, and then its alarm
 *   <li>{@code UnseenRows}; {@code ConfirmOnlyPeriod}; {@code Scanner}; {@code KeyHasher}; {@code CatchUp}; {@code
 *       Confirmer}; {@code ProtectionCheck}
 *   <li>{@code LiveFilter}, held for a few thousand keys at most
 *   <li>{@code NextFilter}, and then a filter's own monitor; {@code ScanSchedule}; remembered misses; the
 *       confirmer's pause
 *   <li>{@code CurrentState}; the scheduler and its workers
 * </ol>
 */
@NullMarked
package dev.bloomguard.internal.engine;

import org.jspecify.annotations.NullMarked;
