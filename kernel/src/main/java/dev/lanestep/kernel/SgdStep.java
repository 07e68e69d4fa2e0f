package dev.lanestep.kernel;

/**
 * Gradient descent. The state is {@code b}, with momentum only.
 *
 * <pre>
 * g = gain (g + weightDecay p)
 * b = momentum b + g
 * p -= rate b, or with Nesterov rate (g + momentum b), or without momentum rate g
 * </pre>
 */
public record SgdStep(
    double weightDecay, double gain, double momentum, boolean nesterov, double rate)
    implements Step {}
