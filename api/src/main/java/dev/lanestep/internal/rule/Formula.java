package dev.lanestep.internal.rule;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.kernel.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a rule declares: its state, its loop or its stages, and the ranges in which those are safe.
 */
public final class Formula {
  /**
   * An average of the steps that a rule keeps by itself. It lies a share of the way from the
   * weights toward an array of state.
   *
   * @param ratePower see {@link RateHistory}
   */
  public record OwnAverage(double ratePower, String toward, double share) {}

  public final Options options;

  private final @Nullable Function<Now, Step> loop;
  private final @Nullable BiFunction<Now, Site, Routine> routine;
  private final List<State> state = new ArrayList<>();
  private double weightDecay;
  private boolean usesNorm;
  private @Nullable OwnAverage ownAverage;
  private double smallestEpsilon = 1;
  private double negligibleSquare = 1;
  private double negligibleMean = 1;
  private double smallestDivisor = Double.POSITIVE_INFINITY;
  private @Nullable String needsFullState;
  private @Nullable String needsSixteenBits;
  private Predicate<List<Long>> suitsShape = shape -> true;
  private String neededShape = "";

  /** A rule whose loop has these scalars, and takes the weights, the gradient and the state. */
  public Formula(Options options, Function<Now, Step> loop) {
    this.options = options;
    this.loop = loop;
    this.routine = null;
  }

  /** A rule that takes each tensor through the stages of such a routine. */
  public Formula(Options options, BiFunction<Now, Site, Routine> routine) {
    this.options = options;
    this.loop = null;
    this.routine = routine;
  }

  /** Adds an array of state, in the order in which the loop takes them. */
  public Formula keeps(State array) {
    return keepsIf(true, array);
  }

  public Formula keepsIf(boolean condition, State array) {
    if (condition) {
      state.add(array);
    }
    return this;
  }

  /** Says that the update depends on the weights, unless the decay is 0. */
  public Formula decays(double weightDecay) {
    this.weightDecay = weightDecay;
    return this;
  }

  /** Says that the scalars depend on {@link Now#norm}. */
  public Formula usingNorm() {
    usesNorm = true;
    return this;
  }

  /** Says that the rule has an average, and that its scalars depend on {@link Now#history}. */
  public Formula averages(OwnAverage average) {
    ownAverage = average;
    return this;
  }

  /**
   * Says what is added to the root of the squares.
   *
   * @param smallestFolded the least that the loop adds, once any correction is folded in
   * @param forgotten the share of themselves that the squares lose in a step
   */
  public Formula epsilon(
      double epsilon, double smallestFolded, boolean insideRoot, double forgotten) {
    smallestEpsilon = smallestFolded;
    // Squares that lose this much at every step have a root that is off by 1/256 of epsilon.
    negligibleSquare = (insideRoot ? epsilon / 256 : (epsilon / 256) * (epsilon / 256)) * forgotten;
    return this;
  }

  /** The same for an epsilon that stands beside magnitudes, and so may be far smaller. */
  public Formula linearEpsilon(double epsilon, double forgotten) {
    smallestEpsilon = epsilon;
    negligibleMean = epsilon / 256 * forgotten;
    return this;
  }

  /** Says that a gradient may be divided by as little as this, however large it is. */
  public Formula dividingBy(double smallest) {
    smallestDivisor = smallest;
    return this;
  }

  /** Refuses compact state for this reason, if the condition holds. */
  public Formula needsFullStateIf(boolean condition, String reason) {
    needsFullState = condition ? reason : needsFullState;
    return this;
  }

  /** Refuses 8-bit state for this reason. */
  public Formula needsSixteenBits(String reason) {
    needsSixteenBits = reason;
    return this;
  }

  /** Refuses other shapes, saying that the rule needs this, which may end in a remedy. */
  public Formula needsShape(Predicate<List<Long>> suits, String needed) {
    suitsShape = suits;
    neededShape = needed;
    return this;
  }

  public void checkShape(String parameter, List<Long> shape) {
    Arguments.check(
        suitsShape.test(shape),
        "parameter \"%s\" has shape %s, but %s needs %s",
        parameter,
        shape,
        options.rule(),
        neededShape);
  }

  public Step scalars(Now now) {
    return Objects.requireNonNull(loop).apply(now);
  }

  public boolean hasStages() {
    return routine != null;
  }

  public Routine routine(Now now, Site site) {
    return Objects.requireNonNull(routine).apply(now, site);
  }

  public @Nullable OwnAverage ownAverage() {
    return ownAverage;
  }

  /** The history after one more step. */
  public RateHistory after(RateHistory history, double rate) {
    return ownAverage == null ? history : history.after(rate, ownAverage.ratePower);
  }

  /** A row that is seldom touched would lag far behind in a rule's own average. */
  public boolean needsAllRows() {
    return hasStages() || ownAverage != null;
  }

  public List<State> state() {
    return state;
  }

  public List<String> stateNames() {
    return state.stream().map(State::name).toList();
  }

  public double weightDecay() {
    return weightDecay;
  }

  public boolean usesNorm() {
    return usesNorm;
  }

  /** Refuses a parameter whose type or state cannot serve this rule. */
  public void checkSuits(String parameter, ElementType type, Encoding encoding) {
    if (encoding != Encoding.FULL && needsFullState != null) {
      throw Arguments.refusal("%s: %s", options.rule(), needsFullState);
    } else if (encoding == Encoding.INT8 && needsSixteenBits != null) {
      throw Arguments.refusal(
          "%s needs FULL or BFLOAT16 state, as %s", options.rule(), needsSixteenBits);
    } else if (encoding != Encoding.FULL && type != ElementType.FLOAT) {
      throw Arguments.refusal(
          "parameter \"%s\" is double, but %s state is for float parameters only",
          parameter, encoding);
    } else if (smallestEpsilon < type.minNormal || negligibleSquare < encoding.minValue(type)) {
      throw Arguments.refusal(
          "parameter \"%s\": the epsilon of %s is so small that it, or the squares beside it, would round to zero in %s; raise it",
          parameter, options, type);
    }
  }

  /** The largest gradient, after clipping, with which no state can overflow. */
  public double gradientLimit(ElementType type) {
    double limit = Math.min(type.max, State.Growth.LINEAR.gradientLimit(type) * smallestDivisor);
    for (State array : state) {
      limit = Math.min(limit, array.growth().gradientLimit(type));
    }
    return limit;
  }

  /**
   * State below this is flushed to zero, as subnormal numbers are slow. The margin keeps it normal
   * between flushes, and linear state's product with the rate too.
   */
  public double flushThreshold(State array, ElementType type) {
    return array.growth() == State.Growth.LINEAR
        ? Math.min(0x1p24 * type.minNormal, Math.max(negligibleMean, Encoding.FULL.minValue(type)))
        : Math.min(0x1p4 * type.minNormal, negligibleSquare);
  }
}
