/** The guards of one application, their warm-up and their part in transactions. Not for users. */
@NullMarked
package dev.bloomguard.spring.internal;

import org.jspecify.annotations.NullMarked;
