/** The annotations that guard Spring beans, and the bean that gives access to the guards. */
@NullMarked
package dev.bloomguard.spring;

import org.jspecify.annotations.NullMarked;
