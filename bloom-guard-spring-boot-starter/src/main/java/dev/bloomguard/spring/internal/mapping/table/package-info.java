/** Guards whose annotation names a table and its columns, for any library that works on a {@code DataSource}. */
@NullMarked
package dev.bloomguard.spring.internal.mapping.table;

import org.jspecify.annotations.NullMarked;
