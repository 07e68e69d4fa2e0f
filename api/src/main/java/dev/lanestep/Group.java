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
  final List<Moment> moments;
  private final Map<ElementType<?>, Binding<?>> bindings = new HashMap<>();

  Group(Rule rule, Rate rate) {
    this.rule = rule;
    this.rate = rate;
    this.moments = List.copyOf(rule.moments());
  }

  @SuppressWarnings("unchecked") // Each binding is stored under its own type.
  <A> Binding<A> bind(ElementType<A> type) {
    return (Binding<A>)
        bindings.computeIfAbsent(
            type,
            unused ->
                new Binding<>(
                    WarmUp.request(Kernels.rule(rule.step(0, 1, 1), type)),
                    rule.gradientLimit(type)));
  }

  void validate(List<Parameter> members, StatePrecision precision) {
    rate.validate();
    rule.validate(precision);
    for (Parameter parameter : members) {
      ElementType<?> type = parameter.storage().weights().type();
      Arguments.check(
          precision == StatePrecision.FULL || type == ElementType.FLOAT,
          "%s is double, but BFLOAT16 state is for float parameters only",
          parameter);
      Arguments.check(
          rule.smallestEpsilon() >= type.minNormal(),
          "%s: the epsilon of %s is so small that it would round to zero in %s",
          parameter,
          rule,
          type);
    }
  }
}
