/** Lets one instance scan a large source for all that wait, and hands its filter to them. */
@NullMarked
package dev.bloomguard.internal.handover;

import org.jspecify.annotations.NullMarked;
