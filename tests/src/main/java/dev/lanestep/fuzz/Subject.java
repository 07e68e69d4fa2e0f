package dev.lanestep.fuzz;

import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import java.util.List;
import java.util.Set;

/** An optimizer to be checked. */
@FunctionalInterface
public interface Subject {
  /** Builds the optimizer over the tensors' arrays, which are in the order of the setup's. */
  Driver start(Setup setup, List<Tensor> tensors);

  /** Whether scenarios may use this rule with these options. */
  default boolean supports(RuleSpec rule) {
    return true;
  }

  /** What scenarios may use beyond plain steps. */
  default Set<Feature> features() {
    return Set.of();
  }
}
