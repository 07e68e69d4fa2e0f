/**
 * What an optimizer should do, written from the formulas in {@code double} and sharing no
 * arithmetic with the library.
 */
@NullMarked
package dev.lanestep.reference;

import org.jspecify.annotations.NullMarked;
