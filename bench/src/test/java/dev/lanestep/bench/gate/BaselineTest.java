package dev.lanestep.bench.gate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.bench.jvm.Json;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.jvm.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BaselineTest {
  private static final Machine MACHINE = new Machine(17, "vm", "amd64", 2, "vector, 256-bit");
  private static final Baseline STEADY = of(1.0, 1.02, 0.98, 1.01, 0.99);

  @TempDir Path folder;

  private static Baseline of(Double... ratios) {
    return new Baseline(MACHINE, Map.of("a", List.of(ratios)));
  }

  private static boolean slowed(Baseline now) {
    return STEADY.changesTo(now).get(0).slowed();
  }

  @Test
  void onlyASureSlowdownCounts() {
    assertThat(slowed(of(1.3, 1.33, 1.27, 1.31, 1.29))).isTrue();
    assertThat(slowed(of(1.05, 1.06, 1.04, 1.05, 1.05))).isFalse();
    assertThat(slowed(of(0.7, 0.71, 0.69, 0.7, 0.7))).isFalse();
    assertThat(slowed(of(1.0, 1.0, 3.0, 1.0, 1.0))).as("one slow JVM").isFalse();
    assertThat(slowed(of(0.9, 1.5, 1.0, 1.4, 1.2))).as("within the spread").isFalse();
  }

  @Test
  void moreJvmsAreNeededWhileAllLookSlower() {
    assertThat(STEADY.suspects(of(1.2, 1.3, 1.15))).isTrue();
    assertThat(STEADY.suspects(of(1.2, 1.3, 1.05))).isFalse();
  }

  @Test
  void oneSlowJvmInTheBaselineHidesNothing() {
    Baseline before = of(1.0, 1.02, 9.0, 1.01, 0.99);
    assertThat(before.changesTo(of(1.2, 1.22, 1.18, 1.21, 1.19)).get(0).slowed()).isTrue();
  }

  @Test
  void aBaselineIsReadOnlyWhereItApplies() throws IOException {
    Path file = folder.resolve("baseline.json");
    assertThatThrownBy(() -> Baseline.read(file, MACHINE, Set.of("a")))
        .hasMessageContaining("there is no baseline");
    Json.write(file, STEADY);
    assertThat(Baseline.read(file, MACHINE, Set.of("a"))).isEqualTo(STEADY);
    assertThatThrownBy(() -> Baseline.read(file, MACHINE, Set.of("b")))
        .hasMessageContaining("has scenarios [a], not [b]");
    Machine other = new Machine(25, "vm", "amd64", 2, "vector, 256-bit");
    assertThatThrownBy(() -> Baseline.read(file, other, Set.of("a")))
        .hasMessageContainingAll("jdk=17", "jdk=25");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "null", "{}", "[1]", "{\"machine\": "})
  void aDamagedBaselineIsRefusedByName(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("damaged.json"), text);
    assertThatThrownBy(() -> Baseline.read(file, MACHINE, Set.of("a")))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("damaged.json");
  }
}
