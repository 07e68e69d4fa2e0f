package dev.lanestep;

import dev.lanestep.internal.routine.AdafactorRoutine;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;

/**
 * Adafactor (Shazeer and Stern, 2018), as {@code torch.optim.Adafactor}. A matrix keeps a mean
 * square for each row and each column, rather than for each weight.
 *
 * <pre>
 * r += t^beta2Decay (mean of g^2 in the row - r)    and c likewise for each column
 * u = g / max(sqrt(r c / max(mean(r), epsilon1)), epsilon1)
 * size = max(epsilon2, rms(p)) min(rate, 1 / sqrt(t))
 * p = (1 - rate weightDecay) p - size u / max(1, rms(u) / clipThreshold)
 * </pre>
 *
 * <p>The matrices are the last two dimensions of the {@linkplain Parameter#withShape shape}. A
 * vector keeps a mean square for each weight, which stands in the root. An {@code rms(p)} that is
 * not finite counts as 0. State is never compact. The rule needs dense gradients, and an {@link
 * Optimizer} rather than an {@link Updater}.
 */
public final class Adafactor extends Rule {
  private static final Options DEFAULTS = new Options("Adafactor");
  private static final Option<Double> BETA2_DECAY =
      DEFAULTS.declare("beta2Decay", -0.8, x -> x >= -1e30 && x <= 0, "from -1e30 to 0");
  private static final Option<Double> EPSILON1 = DEFAULTS.nonNegative("epsilon1", 0);
  private static final Option<Double> EPSILON2 = DEFAULTS.nonNegative("epsilon2", 1e-3);
  private static final Option<Double> CLIP_THRESHOLD =
      DEFAULTS.declare("clipThreshold", 1.0, x -> x >= 1 && x <= 1e30, "from 1 to 1e30");
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  /** A row's square that underflows is multiplied by up to its width, and must still not count. */
  private static final double UNDERFLOW_MARGIN = 0x1p-40;

  private Adafactor(Options options) {
    super(options);
  }

  /** PyTorch's defaults, which go with a rate of about 0.01. */
  public static Adafactor defaults() {
    return new Adafactor(DEFAULTS);
  }

  /** Sets the power of the step count that is a new square's share: at most 0, by default -0.8. */
  public Adafactor withBeta2Decay(double beta2Decay) {
    return new Adafactor(options.with(BETA2_DECAY, beta2Decay));
  }

  /**
   * Sets the least divisor. The default, 0, stands for PyTorch's {@code None}: 2^-23 for floats and
   * 2^-52 for doubles.
   */
  public Adafactor withEpsilon1(double epsilon1) {
    return new Adafactor(options.with(EPSILON1, epsilon1));
  }

  /** Sets the least size that weights are taken to have, by default 0.001. */
  public Adafactor withEpsilon2(double epsilon2) {
    return new Adafactor(options.with(EPSILON2, epsilon2));
  }

  /** Sets the largest root mean square of a direction, PyTorch's {@code d}: at least 1. */
  public Adafactor withClipThreshold(double clipThreshold) {
    return new Adafactor(options.with(CLIP_THRESHOLD, clipThreshold));
  }

  /** Sets the weight decay, which is decoupled as {@link AdamW}'s is. */
  public Adafactor withWeightDecay(double weightDecay) {
    return new Adafactor(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double epsilon1 = options.get(EPSILON1);
    var settings =
        new AdafactorRoutine.Settings(
            options.get(BETA2_DECAY),
            epsilon1,
            options.get(EPSILON2),
            options.get(CLIP_THRESHOLD),
            options.get(WEIGHT_DECAY));
    // The means of squares are first sums, and so have the limit of those.
    Formula formula =
        new Formula(options, (now, site) -> new AdafactorRoutine(settings, now, site))
            .keeps(State.sumOfSquares("row_var", 0).per(State.Extent.ROW))
            .keeps(State.sumOfSquares("col_var", 0).per(State.Extent.COLUMN))
            .keeps(State.sumOfSquares("variance", 0).per(State.Extent.VECTOR_ELEMENT))
            .decays(settings.weightDecay());
    return epsilon1 == 0 ? formula : formula.epsilon(epsilon1, epsilon1, false, UNDERFLOW_MARGIN);
  }
}
