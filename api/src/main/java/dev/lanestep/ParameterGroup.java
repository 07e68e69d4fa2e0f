package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.step.Member;
import dev.lanestep.internal.step.Recipe;
import dev.lanestep.internal.step.RunSettings;
import dev.lanestep.internal.step.Tensor;
import dev.lanestep.internal.weights.WeightLocks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Parameters with a rule or rate of their own, such as biases without weight decay. An immutable
 * value. What it does not set comes from the optimizer, and clipping stays global.
 */
public final class ParameterGroup {
  /** Marks a schedule that has no warm-up or decay for a group to miss. */
  interface Steady {}

  /** What sets a group apart. Equal ones are merged, so that their scalars are folded once. */
  record Settings(
      @Nullable Rule rule,
      @Nullable Double rate,
      @Nullable Schedule schedule,
      @Nullable Double rateScale) {}

  final List<Parameter> parameters;
  final Settings settings;

  private ParameterGroup(List<Parameter> parameters, Settings settings) {
    this.parameters = parameters;
    this.settings = settings;
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(Parameter... parameters) {
    return of(List.of(parameters));
  }

  /** A group that so far follows the optimizer in everything. */
  public static ParameterGroup of(List<Parameter> parameters) {
    return new ParameterGroup(List.copyOf(parameters), new Settings(null, null, null, null));
  }

  /** Gives the group a rule, which may be of another kind than the optimizer's. */
  public ParameterGroup withRule(Rule rule) {
    Objects.requireNonNull(rule, "rule");
    return with(rule, settings.rate, settings.schedule, settings.rateScale);
  }

  /** Gives the group a multiple of the optimizer's rate or schedule: finite and not negative. */
  public ParameterGroup withRateScale(double scale) {
    return with(settings.rule, settings.rate, settings.schedule, scale);
  }

  /**
   * Gives the group a constant rate. An optimizer with a schedule refuses this, as the group would
   * miss its warm-up and decay: use {@link #withRateScale}, or {@link Schedule#constant} if that is
   * what you mean.
   */
  public ParameterGroup withLearningRate(double rate) {
    return with(settings.rule, rate, null, settings.rateScale);
  }

  /** Gives the group a schedule, which counts the same steps as the optimizer's. */
  public ParameterGroup withLearningRate(Schedule schedule) {
    Objects.requireNonNull(schedule, "schedule");
    return with(settings.rule, null, schedule, settings.rateScale);
  }

  private ParameterGroup with(
      @Nullable Rule rule,
      @Nullable Double rate,
      @Nullable Schedule schedule,
      @Nullable Double rateScale) {
    return new ParameterGroup(parameters, new Settings(rule, rate, schedule, rateScale));
  }

  static List<WeightLocks> locks(List<ParameterGroup> groups) {
    return groups.stream().flatMap(group -> group.parameters.stream()).map(p -> p.locks).toList();
  }

  /** The parameters of all groups, within an optimizer that has this rule. */
  static List<Member> members(List<ParameterGroup> groups, Rule rule, RunSettings run) {
    checkParameters(groups.stream().flatMap(group -> group.parameters.stream()).toList());
    List<Member> members = new ArrayList<>();
    Map<Settings, Recipe> recipes = new HashMap<>();
    for (ParameterGroup group : groups) {
      Recipe recipe = recipes.computeIfAbsent(group.settings, unused -> group.recipe(rule, run));
      for (Parameter p : group.parameters) {
        members.add(new Member(p.name(), p.weights, p.gradient, p.shape(), recipe));
      }
    }
    return members;
  }

  /** Refuses what does not make a model: unequal lengths, shared names, shared memory. */
  private static void checkParameters(List<Parameter> parameters) {
    Arguments.check(!parameters.isEmpty(), "there is nothing to optimize; add a parameter");
    Set<String> names = new HashSet<>();
    for (Parameter parameter : parameters) {
      Arguments.check(
          names.add(parameter.name()), "%s is added twice; names must be unique", parameter);
      Arguments.check(
          parameter.gradient.length == parameter.length(),
          "%s has %d weights but a gradient of length %d",
          parameter,
          parameter.length(),
          parameter.gradient.length);
    }
    Tensor.checkApart(parameters.stream().map(Parameter::tensor).toList());
  }

  private Recipe recipe(Rule defaultRule, RunSettings run) {
    Object which = parameters.isEmpty() ? "no parameter" : parameters.get(0);
    LongToDoubleFunction own = settings.schedule == null ? null : settings.schedule::rate;
    if (settings.rate != null) {
      double rate = Arguments.checkRate(settings.rate, 0);
      Arguments.check(
          run.steady || rate == 0,
          "the group of %s has a fixed rate, and would miss the optimizer's schedule; use"
              + " withRateScale to follow it, or withLearningRate(Schedule.constant(rate)) not to",
          which);
      own = step -> rate;
    }
    Arguments.check(
        own == null || settings.rateScale == null,
        "the group of %s has both withLearningRate and withRateScale; keep one",
        which);
    double scale = Objects.requireNonNullElse(settings.rateScale, 1.0);
    Arguments.check(
        Arguments.isRate(scale),
        "the group of %s: the rate scale must be finite and not negative, but is %s",
        which,
        scale);
    Rule rule = Objects.requireNonNullElse(settings.rule, defaultRule);
    return new Recipe(rule.formula(), run.encoding, run.clipValue, own, scale);
  }
}
