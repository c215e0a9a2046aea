/** What the page needs to show the guard at work. A real application needs none of it. */
@NullMarked
package dev.bloomguard.sample.demo;

import org.jspecify.annotations.NullMarked;
