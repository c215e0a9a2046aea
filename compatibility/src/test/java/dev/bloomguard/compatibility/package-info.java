/**
 * Runs every release in {@code scripts/baselines.txt} beside this version. What is expected comes from the release
 * itself, which is built from git and runs in a second JVM. The same code runs on both sides, so it may use only the
 * public API that the oldest release has.
 */
@NullMarked
package dev.bloomguard.compatibility;

import org.jspecify.annotations.NullMarked;
