package dev.lanestep.kernel.loop;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Marks a loop on patches of a matrix, whose rows have 32 elements. It is not elementwise, and
 * takes only plain arrays, so its kernels leave out all other forms: with those, a long loop would
 * be past the size of method that the JIT compiles.
 */
@Target(ElementType.METHOD)
@interface OnPatches {}
