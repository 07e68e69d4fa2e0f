package dev.lanestep;

import dev.lanestep.internal.matrix.NewtonSchulz;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.derived.DescendStep;
import dev.lanestep.kernel.derived.MuonStep;
import java.util.List;

/**
 * Muon (Jordan et al., 2024), which moves a matrix along its momentum made nearly orthogonal.
 *
 * <pre>
 * b = momentum b + (1 - momentum) g
 * x = momentum b + (1 - momentum) g
 * x /= max(norm(x), epsilon)
 * five times: r = x transpose(x); x = (3.4445 - 4.775 r + 2.0315 r r) x
 * p = (1 - rate weightDecay) p - rate adjustment x
 * </pre>
 *
 * <p>It is for the matrices of hidden layers. A parameter needs a dense gradient and a {@linkplain
 * Parameter#withShape shape} of at least two dimensions, of which all but the first count as its
 * columns. Put the others in a {@link ParameterGroup} with {@link AdamW}.
 *
 * <p>The iteration would magnify the rounding of compact state, so {@code b} stays in full
 * precision whatever the {@link StatePrecision}.
 */
public final class Muon extends Rule {
  /** What the rate is multiplied by, so that one rate suits matrices of all shapes. */
  public enum RateAdjustment {
    /** {@code sqrt(max(1, rows / columns))}, PyTorch's {@code "original"}. The default. */
    ORIGINAL,
    /**
     * {@code 0.2 sqrt(max(rows, columns))}, PyTorch's {@code "match_rms_adamw"}. Steps are then as
     * large as AdamW's, so its rate and weight decay carry over.
     */
    MATCH_RMS_ADAMW;

    private double of(int rows, int columns) {
      return this == ORIGINAL
          ? Math.sqrt(Math.max(1, (double) rows / columns))
          : 0.2 * Math.sqrt(Math.max(rows, columns));
    }
  }

  private static final Options DEFAULTS = new Options("Muon");
  private static final Option<Double> MOMENTUM = DEFAULTS.fraction("momentum", 0.95);
  private static final Option<Boolean> NESTEROV = DEFAULTS.any("nesterov", true);
  private static final Option<Integer> ITERATIONS =
      DEFAULTS.declare("iterations", 5, n -> n >= 1 && n <= 99, "from 1 to 99");
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-7);
  private static final Option<RateAdjustment> ADJUSTMENT =
      DEFAULTS.any("rateAdjustment", RateAdjustment.ORIGINAL);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0.1);

  private Muon(Options options) {
    super(options);
  }

  /** PyTorch's: Nesterov momentum of 0.95, five iterations, epsilon 1e-7 and weight decay 0.1. */
  public static Muon defaults() {
    return new Muon(DEFAULTS);
  }

  /** Sets the momentum, at least 0 and below 1. */
  public Muon withMomentum(double momentum) {
    return new Muon(options.with(MOMENTUM, momentum));
  }

  /** If this is off, {@code x} starts as {@code b}. */
  public Muon withNesterov(boolean nesterov) {
    return new Muon(options.with(NESTEROV, nesterov));
  }

  /** Sets the number of Newton-Schulz iterations, from 1 to 99: PyTorch's {@code ns_steps}. */
  public Muon withIterations(int iterations) {
    return new Muon(options.with(ITERATIONS, iterations));
  }

  /** Sets the least that {@code x} is divided by, which is above 0. */
  public Muon withEpsilon(double epsilon) {
    return new Muon(options.with(EPSILON, epsilon));
  }

  /** Sets how the rate follows a matrix's shape. The weight decay does not follow it. */
  public Muon withRateAdjustment(RateAdjustment adjustment) {
    return new Muon(options.with(ADJUSTMENT, adjustment));
  }

  /** Shrinks the weights by {@code 1 - rate weightDecay} at each step. */
  public Muon withWeightDecay(double weightDecay) {
    return new Muon(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    return new Formula(options, Stages::new)
        .keeps(State.linear("momentum_buffer").inFullPrecision())
        .linearEpsilon(options.get(EPSILON), 1 - options.get(MOMENTUM))
        .decays(options.get(WEIGHT_DECAY))
        .needsShape(
            Muon::suits,
            "a matrix of at most a billion weights; give a matrix its shape with withShape, and"
                + " put biases, norms and other vectors in a group with AdamW");
  }

  private static boolean suits(List<Long> shape) {
    return shape.size() >= 2 && State.Extent.ELEMENT.length(shape) <= NewtonSchulz.MAX_LENGTH;
  }

  private final class Stages implements Routine {
    private final Site site;
    private final double rate;
    private final RateAdjustment adjustment = options.get(ADJUSTMENT);
    private final Late adjustedRate = new Late();
    private final NewtonSchulz iteration;
    private final Stage advance;
    private final Stage descend;

    Stages(Now now, Site site) {
      double momentum = options.get(MOMENTUM);
      this.site = site;
      rate = now.rate;
      iteration = new NewtonSchulz(site, options.get(ITERATIONS), options.get(EPSILON));
      advance =
          site.lastOnGradient(
              new MuonStep(momentum, (1 - momentum) * now.gain(), options.get(NESTEROV)),
              iteration.matrix(),
              site.state());
      descend =
          site.stage(
              new DescendStep(1 - rate * options.get(WEIGHT_DECAY), adjustedRate),
              site.weights(),
              iteration.matrix());
    }

    @Override
    public long reserve() {
      return iteration.reserve(rows(), site.weights().length / rows());
    }

    @Override
    public void run() {
      int length = site.weights().length;
      int columns = length / rows();
      site.run(advance, iteration.matrix(), site.gradient(), site.state(), length);
      Memory direction = iteration.run(rows(), columns);
      adjustedRate.value = rate * adjustment.of(rows(), columns);
      site.run(descend, site.weights(), direction, Memory.NONE, length);
    }

    private int rows() {
      return site.shape().get(0).intValue();
    }
  }
}
