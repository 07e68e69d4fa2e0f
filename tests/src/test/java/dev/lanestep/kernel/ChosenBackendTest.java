package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Backend;
import dev.lanestep.kernel.vector.Lanes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Makes sure that the other tests of this JVM run the code that its flags are meant to test. */
class ChosenBackendTest {
  private static final String EXPECT = "lanestep.test.expect";

  private final boolean vector =
      Twins.HAS_VECTOR_API && !"scalar".equals(System.getProperty("lanestep.backend"));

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
  void loopsAreThoseOfTheChosenBackend() {
    for (ElementType<?> type : Samples.types()) {
      assertChosen(Kernels.ops(type), type.className() + "Ops");
    }
    assertChosen(Kernels.bfloat16(), "Bfloat16Ops");
  }

  private void assertChosen(Tiered<?> loop, String name) {
    loop.warmUp();
    assertThat(loop.isWarm()).isTrue();
    assertThat(loop.get().getClass().getSimpleName())
        .isEqualTo((vector ? "Vector" : "Scalar") + name);
  }
}
