package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.SUM_OF_SQUARES;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.Precision.DOUBLE;

import dev.lanestep.EpsilonPlacement;
import java.util.List;
import java.util.function.UnaryOperator;

/** A rule as the manual states it, with nothing folded or reordered, and the terms they share. */
abstract class Formula {
  static final Interval ONE = DOUBLE.exact(1);

  /** One step of one weight. */
  interface Update {
    /** Returns the new weight, and advances {@code state}, which is ordered as the moments are. */
    Interval apply(Interval p, Interval g, Interval[] state);
  }

  /** A step that a tensor has taken, or is taking. */
  record Taken(double rate, RuleSpec rule) {}

  final RuleSpec rule;

  Formula(RuleSpec rule) {
    this.rule = rule;
  }

  abstract List<Moment> moments();

  /**
   * The update of step {@code t}, from 1.
   *
   * @param norm of all gradients, after clipping
   */
  abstract Update update(double rate, long t, Interval norm);

  /** The update of the last of a tensor's steps. */
  Update update(List<Taken> steps, Interval norm) {
    return update(steps.get(steps.size() - 1).rate(), steps.size(), norm);
  }

  /** The length of an array of a tensor's state. */
  int length(Moment moment, TensorSpec tensor) {
    return tensor.length();
  }

  /** Whether state has the precision of the weights, whatever is asked for. */
  boolean keepsFullState() {
    return false;
  }

  /** The documented limit on a gradient after clipping. */
  double gradientLimit(Precision precision) {
    return moments().stream()
        .mapToDouble(moment -> moment.growth().gradientLimit(precision))
        .reduce(precision.max, Math::min);
  }

  final Update withDecayInGradient(Update update) {
    double decay = rule.number(WEIGHT_DECAY);
    if (decay == 0) {
      return update;
    }
    return (p, g, state) -> {
      // Weights are not checked, so nothing is promised once their decay could overflow the state.
      Precision precision = p.precision();
      boolean safe = p.largest() * decay <= SUM_OF_SQUARES.gradientLimit(precision);
      return update.apply(p, safe ? g.plus(p.times(decay)) : precision.unbounded(), state);
    };
  }

  final Update withDecayOfWeight(double rate, Update update) {
    Interval shrink = ONE.minus(DOUBLE.exact(rate).times(rule.number(WEIGHT_DECAY)));
    return (p, g, state) -> update.apply(p.times(shrink), g, state);
  }

  /** The denominator of an adaptive rule, as a function of its squares. */
  final UnaryOperator<Interval> root() {
    double epsilon = rule.number(EPSILON);
    return rule.placement() == EpsilonPlacement.INSIDE_ROOT
        ? v -> v.plus(epsilon).sqrt()
        : v -> v.sqrt().plus(epsilon);
  }

  /** The same for squares that are still to be divided by a bias correction. */
  final UnaryOperator<Interval> root(Interval correction) {
    UnaryOperator<Interval> root = root();
    return rule.placement() == EpsilonPlacement.BEFORE_CORRECTION
        ? v -> root.apply(v).over(correction.sqrt())
        : v -> root.apply(v.over(correction));
  }

  static Interval average(Interval previous, double decay, Interval value) {
    return previous.times(decay).plus(value.times(1 - decay));
  }

  static Interval correction(double beta, long t) {
    return ONE.minus(ONE.times(Math.pow(beta, (double) t)));
  }
}
