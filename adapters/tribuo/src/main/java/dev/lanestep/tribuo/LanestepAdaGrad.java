package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import dev.lanestep.AdaGrad;
import dev.lanestep.tribuo.Recipe.Weighting;

/**
 * Replaces {@link org.tribuo.math.optimisers.AdaGrad}. With {@code g} the gradient times the
 * example's weight:
 *
 * <pre>
 * s += g^2
 * update = rate g / (sqrt(s) + epsilon)
 * </pre>
 */
public final class LanestepAdaGrad extends LanestepOptimiser {
  private static final double DEFAULT_EPSILON = 1e-6;

  @Config(mandatory = true, description = "The learning rate.")
  private double initialLearningRate;

  @Config(description = "What is added to the root of the sum of squares.")
  private double epsilon = DEFAULT_EPSILON;

  @Config(description = "What the sum of squares starts at.")
  private double initialValue;

  /** With epsilon 1e-6 and a sum that starts at 0. */
  public LanestepAdaGrad(double initialLearningRate) {
    this(initialLearningRate, DEFAULT_EPSILON);
  }

  /** With a sum that starts at 0. */
  public LanestepAdaGrad(double initialLearningRate, double epsilon) {
    this(initialLearningRate, epsilon, 0);
  }

  /** With a sum that starts at {@code initialValue}, also in a copy, where Tribuo's drops it. */
  public LanestepAdaGrad(double initialLearningRate, double epsilon, double initialValue) {
    this.initialLearningRate = initialLearningRate;
    this.epsilon = epsilon;
    this.initialValue = initialValue;
    postConfig();
  }

  /** For OLCUT. */
  LanestepAdaGrad() {}

  @Override
  Recipe recipe() {
    requireNonNegative("initialLearningRate", initialLearningRate);
    requireNonNegative("initialValue", initialValue);
    return new Recipe(
        AdaGrad.defaults().withEpsilon(epsilon).withInitialAccumulator(initialValue),
        step -> initialLearningRate,
        Weighting.GRADIENT,
        initialValue);
  }
}
