/** Small programs that show how to use Lanestep. Start at {@link dev.lanestep.examples.Digits}. */
@NullMarked
package dev.lanestep.examples;

import org.jspecify.annotations.NullMarked;
