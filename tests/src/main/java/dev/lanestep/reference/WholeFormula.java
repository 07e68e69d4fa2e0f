package dev.lanestep.reference;

import java.util.List;

/** A rule under which a weight's update depends on the rest of its tensor. */
abstract class WholeFormula extends Formula {
  WholeFormula(RuleSpec rule) {
    super(rule);
  }

  /**
   * Takes step {@code t}, from 1, of a tensor that is not empty: replaces the elements of {@code p}
   * and of each array of {@code state}, which is ordered as the moments are.
   */
  abstract void step(
      List<Integer> shape, Interval[] p, Interval[] g, Interval[][] state, double rate, long t);

  /** Whether the rule takes a dense tensor of this shape. */
  boolean suits(List<Integer> shape) {
    return true;
  }

  @Override
  final Update update(double rate, long t, Interval norm) {
    throw new UnsupportedOperationException("no weight can be stepped alone");
  }
}
