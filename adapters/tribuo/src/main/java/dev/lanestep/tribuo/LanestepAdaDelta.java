package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import dev.lanestep.AdaDelta;
import dev.lanestep.tribuo.Recipe.Weighting;

/**
 * Replaces {@link org.tribuo.math.optimisers.AdaDelta}. Like it, this has no learning rate, and
 * does not use the example's weight.
 *
 * <pre>
 * v = rho v + (1 - rho) g^2
 * update = g sqrt(a + epsilon) / sqrt(v + epsilon)
 * a = rho a + (1 - rho) update^2
 * </pre>
 */
public final class LanestepAdaDelta extends LanestepOptimiser {
  private static final double DEFAULT_RHO = 0.95;

  @Config(description = "The decay of both means of squares.")
  private double rho;

  @Config(description = "What is added under both roots.")
  private double epsilon;

  /** With rho 0.95 and epsilon 1e-6. */
  public LanestepAdaDelta() {
    this(1e-6);
  }

  /** With rho 0.95. */
  public LanestepAdaDelta(double epsilon) {
    this(DEFAULT_RHO, epsilon);
  }

  /** With a rho that is at least 0 and below 1. */
  public LanestepAdaDelta(double rho, double epsilon) {
    this.rho = rho;
    this.epsilon = epsilon;
    postConfig();
  }

  @Override
  Recipe recipe() {
    requireFraction("rho", rho);
    return new Recipe(
        AdaDelta.defaults().withDecay(rho).withEpsilon(epsilon), step -> 1, Weighting.NOTHING, 0);
  }
}
