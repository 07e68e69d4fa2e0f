package dev.lanestep.reference;

import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.List;

/** The natural gradient. */
final class NaturalGradientFormula extends Formula {
  NaturalGradientFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of();
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    // Two divisions by the root of 1 + norm^2, since the square itself may overflow.
    Interval root = DOUBLE.between(Math.hypot(1, norm.smallest()), Math.hypot(1, norm.largest()));
    return (p, g, state) -> p.minus(g.over(root).times(rate).over(root));
  }
}
