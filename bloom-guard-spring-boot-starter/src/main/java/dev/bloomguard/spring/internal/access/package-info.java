/** The seam between the guards and each way of reaching data, such as JPA or MyBatis. */
@NullMarked
package dev.bloomguard.spring.internal.access;

import org.jspecify.annotations.NullMarked;
