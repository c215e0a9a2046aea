/** What a database's catalog says of the ways in which keys come into a guard's query unseen. */
@NullMarked
package dev.bloomguard.spring.internal.catalog;

import org.jspecify.annotations.NullMarked;
