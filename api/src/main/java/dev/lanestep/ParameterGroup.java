package dev.lanestep;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Parameters with a rule or rate of their own, such as biases without weight decay. An immutable
 * value. What it does not set comes from the optimizer, and clipping stays global.
 */
public final class ParameterGroup {
  private final List<Parameter> parameters;
  private final @Nullable Rule rule;
  private final @Nullable Rate rate;

  /** Whether the rate was given as a number, which does not show that a schedule is not wanted. */
  private final boolean plainRate;

  private final @Nullable Double rateScale;

  private ParameterGroup(
      List<Parameter> parameters,
      @Nullable Rule rule,
      @Nullable Rate rate,
      boolean plainRate,
      @Nullable Double rateScale) {
    this.parameters = parameters;
    this.rule = rule;
    this.rate = rate;
    this.plainRate = plainRate;
    this.rateScale = rateScale;
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(Parameter... parameters) {
    return of(List.of(parameters));
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(List<Parameter> parameters) {
    return new ParameterGroup(List.copyOf(parameters), null, null, false, null);
  }

  /** Gives the group a rule, which may be of another kind than the optimizer's. */
  public ParameterGroup withRule(Rule rule) {
    Objects.requireNonNull(rule, "rule");
    return new ParameterGroup(parameters, rule, rate, plainRate, rateScale);
  }

  /** Gives the group a multiple of the optimizer's rate or schedule: finite and not negative. */
  public ParameterGroup withRateScale(double scale) {
    return new ParameterGroup(parameters, rule, rate, plainRate, scale);
  }

  /**
   * Gives the group a constant rate. An optimizer with a schedule refuses this, as the group would
   * miss its warm-up and decay: use {@link #withRateScale}, or {@link Schedule#constant} if that is
   * what you mean.
   */
  public ParameterGroup withLearningRate(double rate) {
    return new ParameterGroup(parameters, rule, Rate.constant(rate), rate > 0, rateScale);
  }

  /** Gives the group a schedule, which follows the optimizer's step count. */
  public ParameterGroup withLearningRate(Schedule schedule) {
    return new ParameterGroup(parameters, rule, Rate.of(schedule), false, rateScale);
  }

  List<Parameter> parameters() {
    return parameters;
  }

  Settings resolve(Rule defaultRule, Rate defaultRate) {
    Object which = parameters.isEmpty() ? "no parameter" : parameters.get(0);
    Arguments.check(
        !plainRate || defaultRate.isConstant(),
        "the group of %s has a fixed rate, and would miss the optimizer's schedule; use"
            + " withRateScale to follow it, or withLearningRate(Schedule.constant(rate)) not to",
        which);
    Arguments.check(
        rate == null || rateScale == null,
        "the group of %s has both withLearningRate and withRateScale; keep one",
        which);
    double scale = rateScale == null ? 1 : rateScale;
    Arguments.check(
        Rate.isValid(scale),
        "the group of %s: the rate scale must be finite and not negative, but is %s",
        which,
        scale);
    return new Settings(
        rule == null ? defaultRule : rule,
        rate == null ? new Rate(defaultRate.schedule(), scale) : rate);
  }

  record Settings(Rule rule, Rate rate) {}
}
