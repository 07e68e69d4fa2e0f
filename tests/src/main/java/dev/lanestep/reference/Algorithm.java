package dev.lanestep.reference;

import static dev.lanestep.EpsilonPlacement.BEFORE_CORRECTION;
import static dev.lanestep.EpsilonPlacement.INSIDE_ROOT;
import static dev.lanestep.EpsilonPlacement.OUTSIDE_ROOT;
import static dev.lanestep.Muon.RateAdjustment.MATCH_RMS_ADAMW;
import static dev.lanestep.Muon.RateAdjustment.ORIGINAL;
import static dev.lanestep.reference.Option.AMS_GRAD;
import static dev.lanestep.reference.Option.AVERAGED_MOMENTUM;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.BETA2_DECAY;
import static dev.lanestep.reference.Option.BIAS_CORRECTION;
import static dev.lanestep.reference.Option.CENTERED;
import static dev.lanestep.reference.Option.CLIP_THRESHOLD;
import static dev.lanestep.reference.Option.DECAY;
import static dev.lanestep.reference.Option.DECOUPLED_WEIGHT_DECAY;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.EPSILON1;
import static dev.lanestep.reference.Option.EPSILON2;
import static dev.lanestep.reference.Option.INITIAL_ACCUMULATOR;
import static dev.lanestep.reference.Option.ITERATIONS;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.MOMENTUM_DECAY;
import static dev.lanestep.reference.Option.NESTEROV;
import static dev.lanestep.reference.Option.PLACEMENT;
import static dev.lanestep.reference.Option.RATE_ADJUSTMENT;
import static dev.lanestep.reference.Option.RATE_IN_MOMENTUM;
import static dev.lanestep.reference.Option.RATE_POWER;
import static dev.lanestep.reference.Option.SIMPLE_CORRECTION;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;

import dev.lanestep.AdaDelta;
import dev.lanestep.AdaGrad;
import dev.lanestep.AdaMax;
import dev.lanestep.Adafactor;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Lamb;
import dev.lanestep.Lion;
import dev.lanestep.Muon;
import dev.lanestep.NAdam;
import dev.lanestep.NaturalGradient;
import dev.lanestep.RAdam;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The one table that drives the tests and the fuzzer. A row has the library's rule, its formula,
 * all its options with their documented defaults, and variants that among them use every option.
 */
@SuppressWarnings("ImmutableEnumChecker") // Rules, constructors and Map.of are all immutable.
public enum Algorithm {
  SGD(
      Sgd.defaults(),
      SgdFormula::new,
      union(
          Map.of(MOMENTUM, 0.0, NESTEROV, false, WEIGHT_DECAY, 0.0),
          Map.of(AVERAGED_MOMENTUM, false, RATE_IN_MOMENTUM, false)),
      Map.of(WEIGHT_DECAY, 0.1),
      Map.of(MOMENTUM, 0.9),
      Map.of(MOMENTUM, 0.8, AVERAGED_MOMENTUM, true, WEIGHT_DECAY, 0.1),
      Map.of(MOMENTUM, 0.9, NESTEROV, true, WEIGHT_DECAY, 0.1),
      Map.of(MOMENTUM, 0.9, NESTEROV, true, RATE_IN_MOMENTUM, true, WEIGHT_DECAY, 0.1)),
  ADA_GRAD(
      AdaGrad.defaults(),
      AdaGradFormula::new,
      Map.of(EPSILON, 1e-10, PLACEMENT, OUTSIDE_ROOT, INITIAL_ACCUMULATOR, 0.0, WEIGHT_DECAY, 0.0),
      Map.of(INITIAL_ACCUMULATOR, 0.1, WEIGHT_DECAY, 0.1),
      Map.of(EPSILON, 1e-3, PLACEMENT, INSIDE_ROOT)),
  RMS_PROP(
      RmsProp.defaults(),
      RmsPropFormula::new,
      adaptive(
          Map.of(
              DECAY,
              0.99,
              MOMENTUM,
              0.0,
              CENTERED,
              false,
              RATE_IN_MOMENTUM,
              false,
              WEIGHT_DECAY,
              0.0)),
      Map.of(DECAY, 0.9, EPSILON, 1e-3, PLACEMENT, INSIDE_ROOT),
      Map.of(MOMENTUM, 0.9, WEIGHT_DECAY, 0.1),
      Map.of(MOMENTUM, 0.8, RATE_IN_MOMENTUM, true),
      Map.of(CENTERED, true),
      Map.of(CENTERED, true, MOMENTUM, 0.5, WEIGHT_DECAY, 0.1)),
  ADAM(
      Adam.defaults(),
      AdamFormula::new,
      adamLike(Map.of(AMS_GRAD, false, BIAS_CORRECTION, true, WEIGHT_DECAY, 0.0)),
      Map.of(BETA1, 0.5, BETA2, 0.9, WEIGHT_DECAY, 0.1),
      Map.of(BETA2, 0.5, AMS_GRAD, true),
      Map.of(BIAS_CORRECTION, false),
      Map.of(EPSILON, 1e-3, PLACEMENT, INSIDE_ROOT),
      Map.of(EPSILON, 1e-3, PLACEMENT, BEFORE_CORRECTION)),
  ADAM_W(
      AdamW.defaults(),
      AdamFormula::new,
      adamLike(Map.of(AMS_GRAD, false, BIAS_CORRECTION, true, WEIGHT_DECAY, 0.01)),
      Map.of(BETA2, 0.9, AMS_GRAD, true, WEIGHT_DECAY, 0.3)),
  NATURAL_GRADIENT(NaturalGradient.defaults(), NaturalGradientFormula::new, Map.of()),
  LION(
      Lion.defaults(),
      LionFormula::new,
      Map.of(BETA1, 0.9, BETA2, 0.99, WEIGHT_DECAY, 0.0),
      Map.of(BETA1, 0.95, BETA2, 0.98, WEIGHT_DECAY, 0.3)),
  N_ADAM(
      NAdam.defaults(),
      NAdamFormula::new,
      adamLike(
          union(
              Map.of(MOMENTUM_DECAY, 4e-3, SIMPLE_CORRECTION, false),
              Map.of(DECOUPLED_WEIGHT_DECAY, false, WEIGHT_DECAY, 0.0))),
      Map.of(SIMPLE_CORRECTION, true, PLACEMENT, INSIDE_ROOT),
      Map.of(BETA2, 0.9, DECOUPLED_WEIGHT_DECAY, true, WEIGHT_DECAY, 0.3, EPSILON, 1e-3),
      Map.of(BETA1, 0.8, MOMENTUM_DECAY, 3.0, WEIGHT_DECAY, 0.1, PLACEMENT, INSIDE_ROOT)),
  R_ADAM(
      RAdam.defaults(),
      RAdamFormula::new,
      Map.of(
          BETA1,
          0.9,
          BETA2,
          0.999,
          EPSILON,
          1e-8,
          DECOUPLED_WEIGHT_DECAY,
          false,
          WEIGHT_DECAY,
          0.0),
      Map.of(DECOUPLED_WEIGHT_DECAY, true, WEIGHT_DECAY, 0.3),
      Map.of(BETA1, 0.8, BETA2, 0.9, EPSILON, 1e-3, WEIGHT_DECAY, 0.1)),
  ADA_MAX(
      AdaMax.defaults(),
      AdaMaxFormula::new,
      Map.of(BETA1, 0.9, BETA2, 0.999, EPSILON, 1e-8, WEIGHT_DECAY, 0.0),
      Map.of(BETA1, 0.8, BETA2, 0.9, EPSILON, 1e-3, WEIGHT_DECAY, 0.1)),
  ADA_DELTA(
      AdaDelta.defaults(),
      AdaDeltaFormula::new,
      Map.of(DECAY, 0.9, EPSILON, 1e-6, WEIGHT_DECAY, 0.0),
      Map.of(DECAY, 0.95, EPSILON, 1e-3, WEIGHT_DECAY, 0.1)),
  LAMB(
      Lamb.defaults(),
      LambFormula::new,
      Map.of(BETA1, 0.9, BETA2, 0.999, EPSILON, 1e-6, WEIGHT_DECAY, 0.0),
      Map.of(BETA1, 0.8, BETA2, 0.9, EPSILON, 1e-3, WEIGHT_DECAY, 0.1)),
  ADAFACTOR(
      Adafactor.defaults(),
      AdafactorFormula::new,
      union(
          Map.of(BETA2_DECAY, -0.8, EPSILON1, 0.0, EPSILON2, 1e-3),
          Map.of(CLIP_THRESHOLD, 1.0, WEIGHT_DECAY, 0.0)),
      Map.of(
          BETA2_DECAY,
          -0.5,
          EPSILON1,
          1e-3,
          EPSILON2,
          0.1,
          CLIP_THRESHOLD,
          1.1,
          WEIGHT_DECAY,
          0.1)),
  MUON(
      Muon.defaults(),
      MuonFormula::new,
      union(
          Map.of(MOMENTUM, 0.95, NESTEROV, true, EPSILON, 1e-7, WEIGHT_DECAY, 0.1),
          Map.of(ITERATIONS, 5, RATE_ADJUSTMENT, ORIGINAL)),
      Map.of(NESTEROV, false, ITERATIONS, 2, EPSILON, 1e-3, WEIGHT_DECAY, 0.0),
      Map.of(MOMENTUM, 0.8, RATE_ADJUSTMENT, MATCH_RMS_ADAMW, WEIGHT_DECAY, 0.3)),
  SCHEDULE_FREE_ADAM_W(
      ScheduleFreeAdamW.defaults(),
      ScheduleFreeFormula::new,
      Map.of(BETA1, 0.9, BETA2, 0.999, EPSILON, 1e-8, RATE_POWER, 2.0, WEIGHT_DECAY, 0.0),
      Map.of(BETA1, 0.8, BETA2, 0.9, EPSILON, 1e-3, RATE_POWER, 1.0, WEIGHT_DECAY, 0.1));

  private final Rule libraryDefaults;
  private final Function<RuleSpec, Formula> formula;
  private final Map<Option, Object> options;
  private final List<Map<Option, Object>> variants;

  @SafeVarargs
  Algorithm(
      Rule libraryDefaults,
      Function<RuleSpec, Formula> formula,
      Map<Option, Object> options,
      Map<Option, Object>... variants) {
    this.libraryDefaults = libraryDefaults;
    this.formula = formula;
    this.options = options;
    this.variants = List.of(variants);
  }

  /** This rule with no option changed. */
  public RuleSpec defaults() {
    return new RuleSpec(this, Map.of());
  }

  /** Every option that this rule has, with its default. */
  public Map<Option, Object> options() {
    return options;
  }

  /** The defaults, then the variants. */
  public List<RuleSpec> specs() {
    return Stream.concat(
            Stream.of(defaults()), variants.stream().map(changed -> new RuleSpec(this, changed)))
        .toList();
  }

  /** What the library's {@code defaults()} gives. */
  public Rule libraryDefaults() {
    return libraryDefaults;
  }

  Formula formula(RuleSpec spec) {
    return formula.apply(spec);
  }

  private static Map<Option, Object> adaptive(Map<Option, Object> others) {
    return union(Map.of(EPSILON, 1e-8, PLACEMENT, OUTSIDE_ROOT), others);
  }

  private static Map<Option, Object> adamLike(Map<Option, Object> others) {
    return adaptive(union(Map.of(BETA1, 0.9, BETA2, 0.999), others));
  }

  private static Map<Option, Object> union(Map<Option, Object> some, Map<Option, Object> others) {
    Map<Option, Object> all = new HashMap<>(some);
    all.putAll(others);
    return Map.copyOf(all);
  }
}
