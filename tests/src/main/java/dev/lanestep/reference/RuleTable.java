package dev.lanestep.reference;

import static dev.lanestep.EpsilonPlacement.BEFORE_CORRECTION;
import static dev.lanestep.EpsilonPlacement.INSIDE_ROOT;
import static dev.lanestep.reference.Algorithm.ADAM;
import static dev.lanestep.reference.Algorithm.ADAM_W;
import static dev.lanestep.reference.Algorithm.ADA_GRAD;
import static dev.lanestep.reference.Algorithm.NATURAL_GRADIENT;
import static dev.lanestep.reference.Algorithm.RMS_PROP;
import static dev.lanestep.reference.Algorithm.SGD;
import static dev.lanestep.reference.Option.AMS_GRAD;
import static dev.lanestep.reference.Option.AVERAGED_MOMENTUM;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.BIAS_CORRECTION;
import static dev.lanestep.reference.Option.CENTERED;
import static dev.lanestep.reference.Option.DECAY;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.INITIAL_ACCUMULATOR;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.NESTEROV;
import static dev.lanestep.reference.Option.PLACEMENT;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;

import dev.lanestep.Rule;
import java.util.List;

/** The one table of rules and options that drives the tests and the fuzzer. */
public final class RuleTable {
  private static final List<RuleSpec> ROWS =
      List.of(
          SGD.defaults(),
          SGD.defaults().with(WEIGHT_DECAY, 0.1),
          SGD.defaults().with(MOMENTUM, 0.9),
          SGD.defaults().with(MOMENTUM, 0.8).with(AVERAGED_MOMENTUM, true).with(WEIGHT_DECAY, 0.1),
          SGD.defaults().with(MOMENTUM, 0.9).with(NESTEROV, true).with(WEIGHT_DECAY, 0.1),
          ADA_GRAD.defaults(),
          ADA_GRAD.defaults().with(INITIAL_ACCUMULATOR, 0.1).with(WEIGHT_DECAY, 0.1),
          ADA_GRAD.defaults().with(EPSILON, 1e-3).with(PLACEMENT, INSIDE_ROOT),
          RMS_PROP.defaults(),
          RMS_PROP.defaults().with(DECAY, 0.9).with(EPSILON, 1e-3).with(PLACEMENT, INSIDE_ROOT),
          RMS_PROP.defaults().with(MOMENTUM, 0.9).with(WEIGHT_DECAY, 0.1),
          RMS_PROP.defaults().with(CENTERED, true),
          RMS_PROP.defaults().with(CENTERED, true).with(MOMENTUM, 0.5).with(WEIGHT_DECAY, 0.1),
          ADAM.defaults(),
          ADAM.defaults().with(BETA1, 0.5).with(BETA2, 0.9).with(WEIGHT_DECAY, 0.1),
          ADAM.defaults().with(BETA2, 0.5).with(AMS_GRAD, true),
          ADAM.defaults().with(BIAS_CORRECTION, false),
          ADAM.defaults().with(EPSILON, 1e-3).with(PLACEMENT, INSIDE_ROOT),
          ADAM.defaults().with(EPSILON, 1e-3).with(PLACEMENT, BEFORE_CORRECTION),
          ADAM_W.defaults(),
          ADAM_W.defaults().with(BETA2, 0.9).with(AMS_GRAD, true).with(WEIGHT_DECAY, 0.3),
          NATURAL_GRADIENT.defaults());

  private RuleTable() {}

  /** Every row; among them they use each option of each rule's loop. */
  public static List<RuleSpec> rows() {
    return ROWS;
  }

  /** The rows as the library's rules. */
  public static List<Rule> rules() {
    return ROWS.stream().map(RuleSpec::rule).toList();
  }
}
