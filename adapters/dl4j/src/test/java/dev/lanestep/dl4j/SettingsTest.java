package dev.lanestep.dl4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.nd4j.linalg.learning.config.AdaBelief;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.schedule.ScheduleType;
import org.nd4j.linalg.schedule.StepSchedule;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** What {@link LanestepUpdater#of} copies, and what it refuses. */
class SettingsTest {
  static Stream<IUpdater> updaters() {
    StepSchedule schedule = new StepSchedule(ScheduleType.EPOCH, 0.5, 0.9, 3);
    Stream<IUpdater> scheduled =
        Stream.of(Kind.values())
            .map(Kind::unusual)
            .filter(IUpdater::hasLearningRate)
            .map(
                updater -> {
                  updater.setLrAndSchedule(Double.NaN, schedule);
                  return updater;
                });
    return Stream.concat(
        Stream.concat(Stream.of(Kind.values()).map(Kind::unusual), scheduled),
        Stream.of(new Nesterovs(0.1, schedule)));
  }

  @ParameterizedTest
  @MethodSource("updaters")
  void everyKindOfCopyKeepsTheClassAndEqualsTheOriginal(IUpdater original) throws IOException {
    IUpdater ours = LanestepUpdater.of(original);
    ObjectMapper json = NeuralNetConfiguration.mapper();
    ObjectMapper yaml = NeuralNetConfiguration.mapperYaml();
    List<IUpdater> copies =
        List.of(
            ours,
            ours.clone(),
            LanestepUpdater.of(ours),
            json.readValue(json.writeValueAsString(ours), IUpdater.class),
            yaml.readValue(yaml.writeValueAsString(ours), IUpdater.class),
            SerializationUtils.clone(ours));
    for (IUpdater copy : copies) {
      assertThat(copy).hasSameClassAs(ours).isEqualTo(original).hasSameHashCodeAs(original);
      assertThat(original).isEqualTo(copy);
    }
  }

  @Test
  void savedModelsCanRelyOnTheClassNames() {
    assertThat(Stream.of(Kind.values()).map(kind -> LanestepUpdater.of(kind.defaults())))
        .extracting(updater -> updater.getClass().getName())
        .containsExactly(
            "dev.lanestep.dl4j.LanestepAdam",
            "dev.lanestep.dl4j.LanestepAmsGrad",
            "dev.lanestep.dl4j.LanestepAdaGrad",
            "dev.lanestep.dl4j.LanestepRmsProp",
            "dev.lanestep.dl4j.LanestepNesterovs",
            "dev.lanestep.dl4j.LanestepAdaMax",
            "dev.lanestep.dl4j.LanestepNadam",
            "dev.lanestep.dl4j.LanestepAdaDelta");
  }

  @Test
  void leavesTheOriginalAlone() {
    Adam original = new Adam(0.5);
    LanestepUpdater.of(original).setLrAndSchedule(0.25, null);
    assertThat(original.getLearningRate()).isEqualTo(0.5);
  }

  @Test
  void refusesOtherUpdatersAndSubclasses() {
    for (IUpdater other : List.of(new AdaBelief(), new Adam() {})) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> LanestepUpdater.of(other))
          .withMessageEndingWith(other.getClass().getName());
    }
  }

  @Test
  void refusesSettingsOutOfRange() {
    assertRefused(new Adam(0.1, 1, 0.9, 1e-8), "beta1");
    assertRefused(new AdaGrad(0.1, 0), "epsilon");
    assertRefused(new Nesterovs(0.1, -0.5), "momentum");
    assertRefused(new Adam(-0.1), "rate");
    assertRefused(new Adam(Double.NaN), "rate");
  }

  @Test
  @SuppressWarnings("deprecation")
  void refusesAMomentumScheduleThatWouldBeIgnored() {
    assertRefused(Nesterovs.builder().momentumSchedule(Map.of(0, 0.5)).build(), "MapSchedule");
  }

  private static void assertRefused(IUpdater updater, String setting) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LanestepUpdater.of(updater))
        .withMessageContaining(setting);
  }
}
