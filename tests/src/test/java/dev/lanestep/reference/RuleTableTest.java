package dev.lanestep.reference;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.NaturalGradient;
import dev.lanestep.RmsProp;
import dev.lanestep.Sgd;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class RuleTableTest {
  @Test
  void theLibrarysDefaultsAreTheDocumentedOnes() {
    assertThat(Arrays.stream(Algorithm.values()).map(algorithm -> algorithm.defaults().rule()))
        .containsExactly(
            Sgd.defaults(),
            AdaGrad.defaults(),
            RmsProp.defaults(),
            Adam.defaults(),
            AdamW.defaults(),
            NaturalGradient.defaults());
  }

  @Test
  void everyRuleAndOptionHasARow() {
    assertThat(RuleTable.rows().stream().map(RuleSpec::algorithm)).contains(Algorithm.values());
    assertThat(RuleTable.rows().stream().flatMap(row -> row.changed().keySet().stream()))
        .contains(Option.values());
  }
}
