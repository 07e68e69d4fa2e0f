/** Derives the kernels from the hand-written loops, while the kernel module is being built. */
@org.jspecify.annotations.NullMarked
package dev.lanestep.generator;
