/** Guards on JPA entities: inferred from repository methods, scanned with plain SQL, and taught by Hibernate. */
@NullMarked
package dev.bloomguard.spring.internal.jpa;

import org.jspecify.annotations.NullMarked;
