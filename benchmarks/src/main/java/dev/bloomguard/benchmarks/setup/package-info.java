/** What several sections need: servers that tell their work, applications with a defence, and threads that call them. */
@NullMarked
package dev.bloomguard.benchmarks.setup;

import org.jspecify.annotations.NullMarked;
