package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import dev.lanestep.Sgd;
import dev.lanestep.tribuo.Recipe.Weighting;
import java.util.Objects;
import java.util.function.LongToDoubleFunction;
import org.tribuo.math.optimisers.SGD.Momentum;

/**
 * Replaces {@link org.tribuo.math.optimisers.SGD}.
 *
 * <pre>
 * b = rho b + g
 * update = weight rate b               (STANDARD)
 * update = weight rate (g + rho b)     (NESTEROV)
 * update = weight rate g               (NONE)
 * </pre>
 */
public final class LanestepSGD extends LanestepOptimiser {
  @Config(mandatory = true, description = "The learning rate of the first step.")
  private double initialLearningRate;

  @Config(mandatory = true, description = "The kind of momentum.")
  private Momentum useMomentum = Momentum.NONE;

  @Config(description = "The decay of the momentum.")
  private double rho;

  // Not an enum, as Tribuo would then need our class to load a saved model's provenance.
  @Config(description = "How the learning rate falls: NONE, LINEAR or SQRT.")
  private String rateDecay = "NONE";

  private LanestepSGD(String rateDecay, double learningRate, double rho, Momentum momentumType) {
    this.rateDecay = rateDecay;
    this.initialLearningRate = learningRate;
    this.rho = rho;
    this.useMomentum = Objects.requireNonNull(momentumType, "momentumType");
    postConfig();
  }

  /** For OLCUT. */
  LanestepSGD() {}

  /** A constant rate, without momentum. */
  public static LanestepSGD getSimpleSGD(double learningRate) {
    return getSimpleSGD(learningRate, 0, Momentum.NONE);
  }

  /** A constant rate. */
  public static LanestepSGD getSimpleSGD(double learningRate, double rho, Momentum momentumType) {
    return new LanestepSGD("NONE", learningRate, rho, momentumType);
  }

  /** A rate of {@code learningRate / t} at step {@code t}, without momentum. */
  public static LanestepSGD getLinearDecaySGD(double learningRate) {
    return getLinearDecaySGD(learningRate, 0, Momentum.NONE);
  }

  /** A rate of {@code learningRate / t} at step {@code t}. */
  public static LanestepSGD getLinearDecaySGD(
      double learningRate, double rho, Momentum momentumType) {
    return new LanestepSGD("LINEAR", learningRate, rho, momentumType);
  }

  /** A rate of {@code learningRate / sqrt(t)} at step {@code t}, without momentum. */
  public static LanestepSGD getSqrtDecaySGD(double learningRate) {
    return getSqrtDecaySGD(learningRate, 0, Momentum.NONE);
  }

  /** A rate of {@code learningRate / sqrt(t)} at step {@code t}. */
  public static LanestepSGD getSqrtDecaySGD(
      double learningRate, double rho, Momentum momentumType) {
    return new LanestepSGD("SQRT", learningRate, rho, momentumType);
  }

  @Override
  Recipe recipe() {
    requireNonNegative("initialLearningRate", initialLearningRate);
    if (useMomentum == Momentum.NONE || rho == 0) {
      return new Recipe(Sgd.defaults(), rate(), Weighting.RATE, 0);
    }
    requireFraction("rho", rho);
    Sgd rule = Sgd.defaults().withMomentum(rho).withNesterov(useMomentum == Momentum.NESTEROV);
    return new Recipe(rule, rate(), Weighting.RATE, 0);
  }

  private LongToDoubleFunction rate() {
    return switch (rateDecay) {
      case "NONE" -> step -> initialLearningRate;
      case "LINEAR" -> step -> initialLearningRate / (double) step;
      case "SQRT" -> step -> initialLearningRate / Math.sqrt((double) step);
      default ->
          throw new IllegalArgumentException(
              "rateDecay must be NONE, LINEAR or SQRT, but is " + rateDecay);
    };
  }
}
