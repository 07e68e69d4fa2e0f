package dev.lanestep.kernel;

/**
 * Lion. The state is {@code m}. The sign of a zero or a NaN is that same value.
 *
 * <pre>
 * p = shrink p - rate sign(beta1 m + blendGain g)
 * m = beta2 m + meanGain g
 * </pre>
 */
public record LionStep(
    double beta1, double blendGain, double beta2, double meanGain, double shrink, double rate)
    implements Step {}
