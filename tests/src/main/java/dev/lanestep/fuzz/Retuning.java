package dev.lanestep.fuzz;

import dev.lanestep.StatePrecision;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Group;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** Changes a setup in ways that a load must accept. */
final class Retuning {
  private static final Set<Option> FREE_FLAGS =
      Set.of(
          Option.NESTEROV,
          Option.BIAS_CORRECTION,
          Option.SIMPLE_CORRECTION,
          Option.DECOUPLED_WEIGHT_DECAY);

  private Retuning() {}

  static Setup of(Setup setup, int seed) {
    List<TensorSpec> tensors = new ArrayList<>();
    for (TensorSpec tensor : setup.tensors()) {
      Group group = tensor.group();
      RuleSpec rule = group.rule() == null ? null : vary(group.rule(), seed + 1);
      tensors.add(tensor.in(new Group(rule, group.rate(), group.rateScale())));
    }
    Setup next = setup.with(vary(setup.rule(), seed)).with(tensors);
    StatePrecision narrow = seed % 4 == 0 ? StatePrecision.INT8 : StatePrecision.BFLOAT16;
    boolean compact =
        seed % 2 == 0
            && !next.mayBeRefused()
            && tensors.stream()
                .allMatch(t -> t.precision() == Precision.FLOAT && next.ruleOf(t).allows(narrow));
    return next.with(next.settings().withStatePrecision(compact ? narrow : StatePrecision.FULL));
  }

  /** A tiny epsilon is left alone, as other options decide whether it is refused. */
  private static RuleSpec vary(RuleSpec rule, int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    RuleSpec result = rule;
    for (Option option : Option.values()) {
      boolean free = option.kind != Option.Kind.FLAG || FREE_FLAGS.contains(option);
      if (free && rule.has(option) && !rule.hasTinyEpsilon() && random.nextInt(3) == 0) {
        RuleSpec varied = result.with(option, Generator.value(option, random));
        boolean fits =
            varied.isConsistent()
                && !varied.hasTinyEpsilon()
                && varied.stateNames().equals(rule.stateNames());
        result = fits ? varied : result;
      }
    }
    return result;
  }
}
