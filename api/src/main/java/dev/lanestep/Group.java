package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.RuleLoop;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.Tiered;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rule and rate that apply to some parameters, and what their tensors can share. */
final class Group {
  /** What the rule comes to for one element type. */
  record Binding<A>(Tiered<RuleLoop<Step, A>> loop, double gradientLimit) {}

  final Rule rule;
  final Rate rate;
  final double clipValue;
  final List<Moment> moments;
  private final StatePrecision precision;
  private final Map<ElementType<?>, Binding<?>> bindings = new HashMap<>();
  private final Map<ElementType<?>, Binding<?>> updateBindings = new HashMap<>();

  /** Refuses settings that are out of range or do not go together. */
  Group(Rule rule, Rate rate, double clipValue, StatePrecision precision) {
    rate.validate();
    rule.validate(precision);
    Arguments.check(clipValue > 0, "clipValue must be above 0, but is %s", clipValue);
    Arguments.check(
        clipValue == Double.POSITIVE_INFINITY || !rule.dampedByNorm(),
        "%s needs the norm of the clipped gradients, so it goes with clipNorm but not clipValue",
        rule.name());
    this.rule = rule;
    this.rate = rate;
    this.clipValue = clipValue;
    this.precision = precision;
    this.moments = List.copyOf(rule.moments());
  }

  /** The binding for a parameter's type, which is refused if the settings do not suit it. */
  @SuppressWarnings("unchecked") // Each binding is stored under its own type.
  <A> Binding<A> bind(Parameter parameter, ElementType<A> type, boolean yieldsUpdate) {
    return (Binding<A>)
        (yieldsUpdate ? updateBindings : bindings)
            .computeIfAbsent(type, unused -> newBinding(parameter, type, yieldsUpdate));
  }

  private <A> Binding<A> newBinding(
      Parameter parameter, ElementType<A> type, boolean yieldsUpdate) {
    Arguments.check(
        precision == StatePrecision.FULL || type == ElementType.FLOAT,
        "%s is double, but BFLOAT16 state is for float parameters only",
        parameter);
    double smallest = type == ElementType.FLOAT ? Float.MIN_VALUE : Double.MIN_VALUE;
    Arguments.check(
        rule.smallestEpsilon() >= type.minNormal()
            && rule.negligibleSquare()
                >= smallest * (precision == StatePrecision.FULL ? 1 : 0x1p16),
        "%s: the epsilon of %s is so small that it, or the squares beside it, would round to zero"
            + " in %s; raise it",
        parameter,
        rule,
        type);
    double limit = rule.gradientLimit(type);
    Step example = rule.step(0, 1, 1);
    return new Binding<>(
        WarmUp.request(yieldsUpdate ? Kernels.update(example, type) : Kernels.rule(example, type)),
        clipValue <= limit ? Double.MAX_VALUE : limit);
  }
}
