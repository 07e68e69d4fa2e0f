package dev.lanestep.reference;

import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Muon.RateAdjustment;
import dev.lanestep.Rule;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A hyperparameter. Its kind tells the tests which values to try, and which must be refused. */
public enum Option {
  MOMENTUM("momentum", Kind.FRACTION),
  NESTEROV("nesterov", Kind.FLAG),
  AVERAGED_MOMENTUM("averagedMomentum", Kind.FLAG, MOMENTUM),
  RATE_IN_MOMENTUM("rateInMomentum", Kind.FLAG, MOMENTUM),
  INITIAL_ACCUMULATOR("initialAccumulator", Kind.AMOUNT),
  DECAY("decay", Kind.FRACTION),
  CENTERED("centered", Kind.FLAG),
  BETA1("beta1", Kind.FRACTION),
  BETA2("beta2", Kind.FRACTION),
  AMS_GRAD("amsGrad", Kind.FLAG),
  BIAS_CORRECTION("biasCorrection", Kind.FLAG),
  SIMPLE_CORRECTION("simpleCorrection", Kind.FLAG),
  MOMENTUM_DECAY("momentumDecay", Kind.AMOUNT),
  RATE_POWER("ratePower", Kind.AMOUNT),
  EPSILON("epsilon", Kind.EPSILON),
  PLACEMENT("epsilonPlacement", Kind.PLACEMENT),
  BETA2_DECAY("beta2Decay", Kind.EXPONENT),
  EPSILON1("epsilon1", Kind.AMOUNT),
  EPSILON2("epsilon2", Kind.AMOUNT),
  CLIP_THRESHOLD("clipThreshold", Kind.THRESHOLD),
  ITERATIONS("iterations", Kind.COUNT),
  RATE_ADJUSTMENT("rateAdjustment", Kind.ADJUSTMENT),
  WEIGHT_DECAY("weightDecay", Kind.AMOUNT),
  DECOUPLED_WEIGHT_DECAY("decoupledWeightDecay", Kind.FLAG, WEIGHT_DECAY);

  /** The values of an option. */
  public enum Kind {
    /** A {@code Double}, at least 0 and below 1. */
    FRACTION(double.class),
    /** A {@code Double} from 0 to 1e30. */
    AMOUNT(double.class),
    /** A {@code Double} above 0. */
    EPSILON(double.class),
    /** A {@code Double}, at most 0. */
    EXPONENT(double.class),
    /** A {@code Double}, at least 1. */
    THRESHOLD(double.class),
    /** An {@code Integer}, at least 1. */
    COUNT(int.class),
    /** A {@link RateAdjustment}. */
    ADJUSTMENT(RateAdjustment.class),
    /** A {@code Boolean}. */
    FLAG(boolean.class),
    /** An {@link EpsilonPlacement}. */
    PLACEMENT(EpsilonPlacement.class);

    private final Class<?> type;

    Kind(Class<?> type) {
      this.type = type;
    }
  }

  /** What the library calls it in messages and checkpoints. */
  public final String label;

  /** Its values. */
  public final Kind kind;

  private final @Nullable Option qualifies;

  Option(String label, Kind kind) {
    this(label, kind, null);
  }

  Option(String label, Kind kind, @Nullable Option qualifies) {
    this.label = label;
    this.kind = kind;
    this.qualifies = qualifies;
  }

  /** Whether it only qualifies another option, which is 0. */
  public boolean isIdleIn(RuleSpec spec) {
    return qualifies != null && spec.number(qualifies) == 0;
  }

  /** The method that sets it. */
  String setter() {
    return isBeta()
        ? "withBetas"
        : "with" + label.substring(0, 1).toUpperCase(Locale.ROOT) + label.substring(1);
  }

  /** Gives the library's rule the value that this option has in {@code spec}. */
  Rule set(Rule rule, RuleSpec spec) {
    Class<?> type = rule.getClass();
    try {
      return (Rule)
          (isBeta()
              ? type.getMethod(setter(), kind.type, kind.type)
                  .invoke(rule, spec.value(BETA1), spec.value(BETA2))
              : type.getMethod(setter(), kind.type).invoke(rule, spec.value(this)));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type.getSimpleName() + "." + setter() + " could not be called", e);
    }
  }

  private boolean isBeta() {
    return this == BETA1 || this == BETA2;
  }
}
