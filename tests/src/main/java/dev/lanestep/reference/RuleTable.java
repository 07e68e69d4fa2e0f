package dev.lanestep.reference;

import dev.lanestep.Rule;
import java.util.Arrays;
import java.util.List;

/** Every {@link Algorithm} in each of its variants. */
public final class RuleTable {
  private static final List<RuleSpec> ROWS =
      Arrays.stream(Algorithm.values()).flatMap(each -> each.specs().stream()).toList();

  private RuleTable() {}

  /** Every row; among them they use each option of each rule's loop. */
  public static List<RuleSpec> rows() {
    return ROWS;
  }

  /** The rows as the library's rules. */
  public static List<Rule> rules() {
    return ROWS.stream().map(RuleSpec::rule).toList();
  }

  /** Those of them that take a parameter without a shape. */
  public static List<Rule> rulesForVectors() {
    return ROWS.stream()
        .filter(row -> row.algorithm() != Algorithm.MUON)
        .map(RuleSpec::rule)
        .toList();
  }
}
