package dev.lanestep;

import dev.lanestep.kernel.Step;
import dev.lanestep.reference.RuleTable;
import java.util.List;

/** Shows the kernel tests what the rules ask of their loops, which is not public. */
public final class TableSteps {
  private TableSteps() {}

  /** The first step of every row of the table. */
  public static List<Step> all() {
    return RuleTable.rules().stream().map(rule -> rule.step(0.1, 1, 1)).toList();
  }
}
