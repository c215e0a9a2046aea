/** Here Spring Data refuses to return null. */
@org.springframework.lang.NonNullApi
package dev.bloomguard.spring.nonnull;
