package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.util.List;

/** The rule and rate that apply to some parameters. */
record Group(Rule rule, Rate rate) {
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
