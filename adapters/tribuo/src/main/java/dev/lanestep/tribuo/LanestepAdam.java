package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import dev.lanestep.Adam;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.tribuo.Recipe.Weighting;

/**
 * Replaces {@link org.tribuo.math.optimisers.Adam}, and learns something else: that class
 * multiplies by {@code sqrt(v) + epsilon} and ignores the example's weight. With {@code g} the
 * gradient times the weight, at step {@code t} from 1:
 *
 * <pre>
 * m = betaOne m + (1 - betaOne) g
 * v = betaTwo v + (1 - betaTwo) g^2
 * update = rate sqrt(1 - betaTwo^t) / (1 - betaOne^t) m / (sqrt(v) + epsilon)
 * </pre>
 */
public final class LanestepAdam extends LanestepOptimiser {
  private static final double DEFAULT_BETA_ONE = 0.9;
  private static final double DEFAULT_BETA_TWO = 0.999;

  @Config(description = "The learning rate.")
  private double initialLearningRate;

  @Config(description = "The decay of the mean.")
  private double betaOne;

  @Config(description = "The decay of the mean of squares.")
  private double betaTwo;

  @Config(description = "What is added to the root of the mean of squares.")
  private double epsilon;

  /** With rate 0.001, betas 0.9 and 0.999, and epsilon 1e-6. */
  public LanestepAdam() {
    this(0.001, 1e-6);
  }

  /** With betas 0.9 and 0.999. */
  public LanestepAdam(double initialLearningRate, double epsilon) {
    this(initialLearningRate, DEFAULT_BETA_ONE, DEFAULT_BETA_TWO, epsilon);
  }

  /** With betas that are each at least 0 and below 1. */
  public LanestepAdam(double initialLearningRate, double betaOne, double betaTwo, double epsilon) {
    this.initialLearningRate = initialLearningRate;
    this.betaOne = betaOne;
    this.betaTwo = betaTwo;
    this.epsilon = epsilon;
    postConfig();
  }

  @Override
  Recipe recipe() {
    requireNonNegative("initialLearningRate", initialLearningRate);
    requireFraction("betaOne", betaOne);
    requireFraction("betaTwo", betaTwo);
    return new Recipe(
        Adam.defaults()
            .withBetas(betaOne, betaTwo)
            .withEpsilon(epsilon)
            .withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION),
        step -> initialLearningRate,
        Weighting.GRADIENT,
        0);
  }
}
