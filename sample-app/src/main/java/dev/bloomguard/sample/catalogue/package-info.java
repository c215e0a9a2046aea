/** The product catalogue. All that it takes from bloom-guard is the annotation in {@code ProductRepository}. */
@NullMarked
package dev.bloomguard.sample.catalogue;

import org.jspecify.annotations.NullMarked;
