package dev.lanestep.bench.contender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class ContendersTest {
  private static final List<Entrant> PAIR = List.of(Entrant.LANESTEP, Entrant.LOOP);

  static Stream<Algorithm> elementwise() {
    return Stream.of(Algorithm.values()).filter(Algorithm::isElementwise);
  }

  private static void compare(Scenario ours, Scenario theirs) {
    Agreement.check(
        ours, PAIR, List.of(Entrant.LANESTEP.create(ours), Entrant.LOOP.create(theirs)));
  }

  @ParameterizedTest
  @MethodSource("elementwise")
  void thePlainLoopComputesTheSameUpdate(Algorithm algorithm) {
    for (Work work : List.of(Work.BARE, Work.CHECKED, Work.WHOLE, Work.ACCUMULATE4)) {
      Scenario scenario = new Scenario(work, algorithm, "3x77", 2);
      assertThatCode(() -> compare(scenario, scenario)).doesNotThrowAnyException();
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"PYTORCH"},
      mode = EnumSource.Mode.EXCLUDE)
  void everyEntrantAgreesOnTheWorkThatItEnters(Entrant entrant) {
    for (String id : List.of("bare/adamw/3x128/1", "whole/adamw/3x128/1")) {
      Scenario scenario = Scenario.parse(id);
      if (entrant.enters(scenario)) {
        List<Entrant> pair = List.of(Entrant.LOOP, entrant);
        List<Contender> field = pair.stream().map(each -> each.create(scenario)).toList();
        assertThatCode(() -> Agreement.check(scenario, pair, field)).doesNotThrowAnyException();
      }
    }
  }

  @Test
  void anotherUpdateIsNoticed() {
    assertThatThrownBy(
            () -> compare(Scenario.parse("bare/adam/77/1"), Scenario.parse("bare/adagrad/77/1")))
        .hasMessageContaining("LOOP moves weight");
  }

  @Test
  void theRealModelsHaveTheirPublishedSizes() {
    assertThat(Scenario.parse("bare/adam/gpt2/1").elements()).isEqualTo(124_439_808);
    assertThat(Scenario.parse("bare/adam/resnet50/1").elements()).isEqualTo(25_557_032);
  }
}
