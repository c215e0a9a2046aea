/** What a database's catalog says of the ways in which keys reach a table without JPA or MyBatis seeing them. */
@NullMarked
package dev.bloomguard.spring.internal.catalog;

import org.jspecify.annotations.NullMarked;
