package dev.lanestep.reference;

import static dev.lanestep.EpsilonPlacement.OUTSIDE_ROOT;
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

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamFamily;
import dev.lanestep.AdamW;
import dev.lanestep.NaturalGradient;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import java.util.Map;

/** The rules, each with its documented defaults and its counterpart in the library. */
public enum Algorithm {
  SGD,
  ADA_GRAD,
  RMS_PROP,
  ADAM,
  ADAM_W,
  NATURAL_GRADIENT;

  /** This rule with no option changed. */
  public RuleSpec defaults() {
    return new RuleSpec(this, Map.of());
  }

  /** Every option that this rule has, with its default. */
  public Map<Option, Object> options() {
    return switch (this) {
      case SGD ->
          Map.of(MOMENTUM, 0.0, NESTEROV, false, AVERAGED_MOMENTUM, false, WEIGHT_DECAY, 0.0);
      case ADA_GRAD ->
          Map.of(
              EPSILON, 1e-10, PLACEMENT, OUTSIDE_ROOT, INITIAL_ACCUMULATOR, 0.0, WEIGHT_DECAY, 0.0);
      case RMS_PROP ->
          Map.of(
              DECAY,
              0.99,
              EPSILON,
              1e-8,
              PLACEMENT,
              OUTSIDE_ROOT,
              MOMENTUM,
              0.0,
              CENTERED,
              false,
              WEIGHT_DECAY,
              0.0);
      case ADAM, ADAM_W ->
          Map.of(
              BETA1,
              0.9,
              BETA2,
              0.999,
              EPSILON,
              1e-8,
              PLACEMENT,
              OUTSIDE_ROOT,
              AMS_GRAD,
              false,
              BIAS_CORRECTION,
              true,
              WEIGHT_DECAY,
              this == ADAM ? 0.0 : 0.01);
      case NATURAL_GRADIENT -> Map.of();
    };
  }

  Rule rule(RuleSpec spec) {
    return switch (this) {
      case SGD ->
          Sgd.defaults()
              .withMomentum(spec.number(MOMENTUM))
              .withNesterov(spec.flag(NESTEROV))
              .withAveragedMomentum(spec.flag(AVERAGED_MOMENTUM))
              .withWeightDecay(spec.number(WEIGHT_DECAY));
      case ADA_GRAD ->
          AdaGrad.defaults()
              .withEpsilon(spec.number(EPSILON))
              .withEpsilonPlacement(spec.placement())
              .withInitialAccumulator(spec.number(INITIAL_ACCUMULATOR))
              .withWeightDecay(spec.number(WEIGHT_DECAY));
      case RMS_PROP ->
          RmsProp.defaults()
              .withDecay(spec.number(DECAY))
              .withEpsilon(spec.number(EPSILON))
              .withEpsilonPlacement(spec.placement())
              .withMomentum(spec.number(MOMENTUM))
              .withCentered(spec.flag(CENTERED))
              .withWeightDecay(spec.number(WEIGHT_DECAY));
      case ADAM -> adam(Adam.defaults(), spec);
      case ADAM_W -> adam(AdamW.defaults(), spec);
      case NATURAL_GRADIENT -> NaturalGradient.defaults();
    };
  }

  private static <R extends AdamFamily<R>> R adam(R defaults, RuleSpec spec) {
    return defaults
        .withBetas(spec.number(BETA1), spec.number(BETA2))
        .withEpsilon(spec.number(EPSILON))
        .withEpsilonPlacement(spec.placement())
        .withAmsGrad(spec.flag(AMS_GRAD))
        .withBiasCorrection(spec.flag(BIAS_CORRECTION))
        .withWeightDecay(spec.number(WEIGHT_DECAY));
  }
}
