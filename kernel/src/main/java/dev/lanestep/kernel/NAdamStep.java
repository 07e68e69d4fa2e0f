package dev.lanestep.kernel;

/**
 * NAdam. The state is {@code m}, then {@code v}.
 *
 * <pre>
 * g += weightDecay p
 * m = beta1 m + meanGain g
 * v = beta2 v + (rootGain g)^2
 * p = shrink p - (meanRate m + gradientRate g) / (sqrt(v) + epsilon)
 * </pre>
 */
public record NAdamStep(
    double weightDecay,
    double beta1,
    double meanGain,
    double beta2,
    double rootGain,
    double epsilon,
    boolean insideRoot,
    double shrink,
    double meanRate,
    double gradientRate)
    implements Step {}
