package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import dev.lanestep.RmsProp;
import dev.lanestep.tribuo.Recipe.Weighting;

/**
 * Replaces {@link org.tribuo.math.optimisers.RMSProp}. At step {@code t}, from 1:
 *
 * <pre>
 * v = rho v + (1 - rho) g^2
 * update = weight rate / (1 + decay (t - 1)) g / (sqrt(v) + epsilon)
 * </pre>
 *
 * <p>A sparse gradient gets the update that it would get if it were dense. In Tribuo's class a
 * sparse matrix is divided by a {@code v} that lacks some of its decay.
 */
public final class LanestepRMSProp extends LanestepOptimiser {
  private static final double DEFAULT_EPSILON = 1e-8;

  @Config(mandatory = true, description = "The learning rate of the first step.")
  private double initialLearningRate;

  @Config(description = "The decay of the mean of squares.")
  private double rho = 0.9;

  @Config(description = "What is added to the root of the mean of squares.")
  private double epsilon = DEFAULT_EPSILON;

  @Config(description = "The rate is divided by 1 + decay * the number of earlier steps.")
  private double decay;

  /** With epsilon 1e-8 and a constant rate. */
  public LanestepRMSProp(double initialLearningRate, double rho) {
    this(initialLearningRate, rho, DEFAULT_EPSILON, 0);
  }

  /** With a rate that falls as {@code decay} says. */
  public LanestepRMSProp(double initialLearningRate, double rho, double epsilon, double decay) {
    this.initialLearningRate = initialLearningRate;
    this.rho = rho;
    this.epsilon = epsilon;
    this.decay = decay;
    postConfig();
  }

  /** For OLCUT. */
  LanestepRMSProp() {}

  @Override
  Recipe recipe() {
    requireNonNegative("initialLearningRate", initialLearningRate);
    requireNonNegative("decay", decay);
    requireFraction("rho", rho);
    return new Recipe(
        RmsProp.defaults().withDecay(rho).withEpsilon(epsilon),
        step -> initialLearningRate / (1 + decay * (double) (step - 1)),
        Weighting.RATE,
        0);
  }
}
