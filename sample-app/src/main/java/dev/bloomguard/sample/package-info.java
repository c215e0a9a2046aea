/** A sample application: a guarded product catalogue, a live page, and filters used on their own. */
@NullMarked
package dev.bloomguard.sample;

import org.jspecify.annotations.NullMarked;
