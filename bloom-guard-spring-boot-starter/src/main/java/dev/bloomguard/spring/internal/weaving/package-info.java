/** Runs the plans from code that AspectJ has woven. Not for users. */
@NullMarked
package dev.bloomguard.spring.internal.weaving;

import org.jspecify.annotations.NullMarked;
