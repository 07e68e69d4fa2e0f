package dev.lanestep.kernel;

/**
 * Adam and AdamW. The state is {@code m}, {@code v}, and with AMSGrad the largest {@code v} so far,
 * which then stands in the root.
 *
 * <pre>
 * g += weightDecay p
 * m = beta1 m + meanGain g
 * v = beta2 v + (rootGain g)^2
 * p = shrink p - rate m / (sqrt(v) + epsilon)
 * </pre>
 */
public record AdamStep(
    double weightDecay,
    double beta1,
    double meanGain,
    double beta2,
    double rootGain,
    boolean amsGrad,
    double epsilon,
    boolean insideRoot,
    double shrink,
    double rate)
    implements Step {}
