/** The types that the properties bind to. The properties are for users; these types are not. */
@NullMarked
package dev.bloomguard.spring.internal.properties;

import org.jspecify.annotations.NullMarked;
