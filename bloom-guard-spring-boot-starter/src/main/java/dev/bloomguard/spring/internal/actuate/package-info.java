/** Meters, health and the Actuator endpoint. Each is set up only when its library is on the classpath. */
@NullMarked
package dev.bloomguard.spring.internal.actuate;

import org.jspecify.annotations.NullMarked;
