package dev.lanestep.kernel;

/**
 * RMSProp. The state is {@code v}, then {@code mean} if centered, then {@code b} with momentum.
 *
 * <pre>
 * g = gain (g + weightDecay p)
 * d = g, or if centered: d = g - mean; mean += meanGain d
 * v = decay v + squareGain d^2
 * b = g / (sqrt(v) + epsilon), or with momentum: b = momentum b + momentumGain times that
 * p -= rate b
 * </pre>
 */
public record RmsPropStep(
    double weightDecay,
    double gain,
    boolean centered,
    double meanGain,
    double decay,
    double squareGain,
    double epsilon,
    boolean insideRoot,
    double momentum,
    double momentumGain,
    double rate)
    implements Step {}
