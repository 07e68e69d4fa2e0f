/**
 * Optimisers for Tribuo's SGD trainers. Each takes the arguments and configuration properties of
 * the Tribuo class that it is named after.
 */
@NullMarked
package dev.lanestep.tribuo;

import org.jspecify.annotations.NullMarked;
