package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Backend;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.kernel.derived.SumSquaresStep;
import dev.lanestep.kernel.loop.Lanes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Makes sure that the other tests of this JVM run the code that its flags are meant to test. */
class ChosenBackendTest {
  private static final String EXPECT = "lanestep.test.expect";

  private final boolean vector =
      Source.HAS_VECTOR_API && !"scalar".equals(System.getProperty("lanestep.backend"));

  @Test
  void descriptionFollowsTheFlags() {
    assertThat(Backend.describe())
        .startsWith(vector ? "vector, " + Lanes.bits() + "-bit" : "scalar: ");
  }

  @Test
  @EnabledIfSystemProperty(named = EXPECT, matches = ".+")
  void backendIsThePinnedOne() {
    assertThat(Backend.describe()).startsWith(System.getProperty(EXPECT));
  }

  @Test
  @EnabledIfSystemProperty(named = "lanestep.backend", matches = ".+")
  void aForcedBackendRunsFromTheFirstCall() {
    assertThat(Loop.of(new SumSquaresStep(), 0).isVector()).isEqualTo(vector);
  }
}
