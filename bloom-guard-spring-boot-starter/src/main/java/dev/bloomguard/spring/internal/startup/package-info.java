/** What runs before the auto-configuration, on any version of Spring Boot. */
@NullMarked
package dev.bloomguard.spring.internal.startup;

import org.jspecify.annotations.NullMarked;
