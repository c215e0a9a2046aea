/**
 * The clock and the threads that the guards of one application share.
 *
 * <p>However many guards it has, an application has the same few threads, named {@code bloom-guard-} and their job. They start on
 * demand and end when idle. Workers inherit no thread-local of a caller, such as its tenant.
 *
 * <ul>
 *   <li>One {@code timer} runs deadlines and upkeep, and nothing that blocks.
 *   <li>{@code scan}, {@code fill}, {@code confirm} and {@code background} are the workers of each {@link Lane}.
 *   <li>One {@code sharing} starts the exchanges with Redis, and two {@code learning} add the keys that they bring. One
 *       {@code roster} keeps the instance listed, and each Redis client's adapter has a few of its own, whose names go on with
 *       {@code redis}.
 *   <li>In the starter, four {@code probe} ask the sources their first questions, a {@code connection} thread keeps each
 *       connection that confirmations share, and {@code resume} threads run the rest of
 *       an asynchronous call after its confirmation.
 * </ul>
 */
@NullMarked
package dev.bloomguard.internal.runtime;

import org.jspecify.annotations.NullMarked;
