package dev.lanestep.kernel;

/**
 * AdaGrad. The state is {@code s}.
 *
 * <pre>
 * g = gain (g + weightDecay p)
 * s += g^2
 * p -= rate g / (sqrt(s) + epsilon)
 * </pre>
 */
public record AdaGradStep(
    double weightDecay, double gain, double epsilon, boolean insideRoot, double rate)
    implements Step {}
