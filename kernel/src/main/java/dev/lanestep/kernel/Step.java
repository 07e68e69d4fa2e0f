package dev.lanestep.kernel;

/**
 * The scalars of one step of one rule, with averaging, clipping, the rate and any correction
 * already folded in.
 *
 * <p>A step is a record of {@code double} and {@code boolean} components. Loops branch only on
 * whether these are false or zero. Its name finds its loops: {@code AdamStep} runs on {@code
 * ScalarFloatAdam}, {@code VectorFloatAdam} and the classes that the build derives from those two.
 */
public interface Step {}
