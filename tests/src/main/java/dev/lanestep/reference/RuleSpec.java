package dev.lanestep.reference;

import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Rule;
import dev.lanestep.StatePrecision;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A rule and its options as plain data, from which both a reference and a real rule are made.
 *
 * @param changed the options that were set; the others have their defaults
 */
public record RuleSpec(Algorithm algorithm, Map<Option, Object> changed) implements Serializable {
  /** Refuses options that the rule does not have. */
  public RuleSpec {
    changed = Collections.unmodifiableMap(new TreeMap<>(changed));
    if (!algorithm.options().keySet().containsAll(changed.keySet())) {
      throw new IllegalArgumentException(algorithm + " lacks one of " + changed.keySet());
    }
  }

  /** A copy with one option set. */
  public RuleSpec with(Option option, Object value) {
    Map<Option, Object> copy = new HashMap<>(changed);
    copy.put(option, value);
    return new RuleSpec(algorithm, copy);
  }

  /** A copy with one option back at its default. */
  public RuleSpec without(Option option) {
    Map<Option, Object> copy = new HashMap<>(changed);
    copy.remove(option);
    return new RuleSpec(algorithm, copy);
  }

  /** Whether the options go together. */
  public boolean isConsistent() {
    if (hasOwnAverage()) {
      return number(Option.BETA1) >= 0.01;
    }
    if (algorithm == Algorithm.SGD && flag(Option.NESTEROV)) {
      return number(Option.MOMENTUM) > 0 && !flag(Option.AVERAGED_MOMENTUM);
    }
    return changed.get(Option.PLACEMENT) != EpsilonPlacement.BEFORE_CORRECTION || has(Option.BETA2);
  }

  /** Whether the rule has this option at all. */
  public boolean has(Option option) {
    return algorithm.options().containsKey(option);
  }

  /** The value of a numeric option. */
  public double number(Option option) {
    return (Double) value(option);
  }

  /** Whether the rule has this option and it is on. */
  public boolean flag(Option option) {
    return has(option) && (Boolean) value(option);
  }

  /** Where an adaptive rule adds epsilon. */
  public EpsilonPlacement placement() {
    return (EpsilonPlacement) value(Option.PLACEMENT);
  }

  /** Whether floats may be unable to hold the squares that matter beside its epsilon. */
  public boolean hasTinyEpsilon() {
    return has(Option.EPSILON) && number(Option.EPSILON) < 1e-13;
  }

  /** Whether state may be kept in bfloat16. */
  public boolean allowsBfloat16() {
    return !flag(Option.CENTERED) && !flag(Option.AMS_GRAD);
  }

  /** Whether state may be kept in this precision. */
  public boolean allows(StatePrecision precision) {
    return switch (precision) {
      case FULL -> true;
      case BFLOAT16 -> allowsBfloat16();
      case INT8 ->
          allowsBfloat16() && algorithm != Algorithm.ADA_MAX && algorithm != Algorithm.ADA_DELTA;
    };
  }

  /** Whether it has state that follows the precision that is asked for. */
  public boolean hasCompactState() {
    return !stateNames().isEmpty() && !formula().keepsFullState();
  }

  /** Whether an element's update depends on its own gradient alone. */
  public boolean isElementwise() {
    return allowsClipValue() && !needsWholeTensors();
  }

  /** Whether gradients may be clipped by value. */
  public boolean allowsClipValue() {
    return algorithm != Algorithm.NATURAL_GRADIENT;
  }

  /** Whether it gives averaged weights by itself. */
  public boolean hasOwnAverage() {
    return algorithm == Algorithm.SCHEDULE_FREE_ADAM_W;
  }

  /** Whether it works on whole tensors, and so with neither sparse rows nor an updater. */
  public boolean needsWholeTensors() {
    return formula() instanceof WholeFormula || hasOwnAverage();
  }

  /** Whether it takes a tensor of this storage and shape. */
  public boolean suits(TensorSpec tensor) {
    return !(needsWholeTensors() && tensor.storage() == TensorSpec.Storage.ROWS)
        && (!(formula() instanceof WholeFormula whole) || whole.suits(tensor.shape()));
  }

  /** The library's rule with these options. */
  public Rule rule() {
    Rule rule = algorithm.libraryDefaults();
    for (Option option : algorithm.options().keySet()) {
      rule = option.set(rule, this);
    }
    return rule;
  }

  /** The names of its state arrays. */
  public List<String> stateNames() {
    return formula().moments().stream().map(Moment::name).toList();
  }

  /** What one of them starts at. */
  public double initialState(String name) {
    return formula().moments().get(stateNames().indexOf(name)).initial();
  }

  /** The documented limit on a gradient after clipping. */
  public double gradientLimit(Precision precision) {
    return formula().gradientLimit(precision);
  }

  Formula formula() {
    return algorithm.formula(this);
  }

  /** The value of any option. */
  public Object value(Option option) {
    return Objects.requireNonNull(
        changed.getOrDefault(option, algorithm.options().get(option)),
        () -> algorithm + " has no " + option);
  }

  @Override
  public String toString() {
    return changed.isEmpty() ? algorithm.toString() : algorithm.toString() + changed;
  }
}
