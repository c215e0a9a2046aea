/** Finds the annotations on the methods of beans. */
@NullMarked
package dev.bloomguard.spring.internal.annotated;

import org.jspecify.annotations.NullMarked;
