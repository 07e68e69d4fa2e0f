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

  private ParameterGroup(List<Parameter> parameters, @Nullable Rule rule, @Nullable Rate rate) {
    this.parameters = parameters;
    this.rule = rule;
    this.rate = rate;
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(Parameter... parameters) {
    return of(List.of(parameters));
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(List<Parameter> parameters) {
    return new ParameterGroup(List.copyOf(parameters), null, null);
  }

  /** Gives the group a rule, which may be of another kind than the optimizer's. */
  public ParameterGroup withRule(Rule rule) {
    return new ParameterGroup(parameters, Objects.requireNonNull(rule, "rule"), rate);
  }

  /** Gives the group a constant rate. */
  public ParameterGroup withLearningRate(double rate) {
    return new ParameterGroup(parameters, rule, Rate.constant(rate));
  }

  /** Gives the group a schedule, which follows the optimizer's step count. */
  public ParameterGroup withLearningRate(Schedule schedule) {
    return new ParameterGroup(parameters, rule, Rate.of(schedule));
  }

  List<Parameter> parameters() {
    return parameters;
  }

  Settings resolve(Rule defaultRule, Rate defaultRate) {
    return new Settings(rule == null ? defaultRule : rule, rate == null ? defaultRate : rate);
  }

  record Settings(Rule rule, Rate rate) {}
}
