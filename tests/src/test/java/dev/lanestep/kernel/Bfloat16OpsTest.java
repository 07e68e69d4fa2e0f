package dev.lanestep.kernel;

import static dev.lanestep.kernel.Twins.MAX_LENGTH;
import static dev.lanestep.kernel.Twins.ROOM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Bfloat16OpsTest {
  private static final int ULP = 1 << 16;

  private final Bfloat16Ops scalar = (Bfloat16Ops) Twins.scalar("Bfloat16Ops");
  private final Samples<float[]> samples = new Samples<>(ElementType.FLOAT, 1);
  private final SplittableRandom random = new SplittableRandom(1);

  @Test
  void vectorLoopsAgreeWithScalarOnes() {
    compare((Bfloat16Ops) Twins.vector("Bfloat16Ops"));
  }

  @Tag("slow")
  @Test
  void vectorLoopsGiveTheSameBitsOnceCompiled() {
    Bfloat16Ops vector = (Bfloat16Ops) Twins.vector("Bfloat16Ops");
    int[] packed = new int[ROOM];
    float[] values = new float[2 * ROOM];
    Twins.compile(
        () -> {
          for (int pairs = 0; pairs <= MAX_LENGTH; pairs++) {
            vector.widen(packed, 1, values, pairs);
            vector.narrow(values, packed, 1, pairs, pairs);
          }
        });
    compare(vector);
  }

  @Test
  void valuesRoundToANeighbourAndThenStay() {
    float[] values = samples.signed(2 * MAX_LENGTH);
    float[] rounded = roundTrip(values, random.nextInt());
    for (int i = 0; i < values.length; i++) {
      int truncated = Float.floatToIntBits(values[i]) & -ULP;
      assertThat(Float.floatToIntBits(rounded[i])).isIn(truncated, truncated + ULP);
    }
    assertThat(roundTrip(rounded, random.nextInt())).isEqualTo(rounded);
  }

  /** The keys give each half of the noise every value once, so the mean is exact. */
  @ParameterizedTest
  @ValueSource(floats = {1.0000001f, 0.1f, -0.999f, 1.9999999f, 3e-39f, -7e30f})
  void roundingIsUnbiasedOverKeys(float value) {
    double high = 0;
    double low = 0;
    for (int noise = 0; noise < ULP; noise++) {
      high += roundTrip(new float[] {value, 0}, noise << 16)[0];
      low += roundTrip(new float[] {0, value}, noise)[1];
    }
    assertThat(high / ULP).isEqualTo(value);
    assertThat(low / ULP).isEqualTo(value);
  }

  @Test
  void roundingIsUnbiasedAcrossTheElementsOfOneCall() {
    float[] values = new float[4096];
    Arrays.fill(values, 1.003f);
    double mean = Arrays.stream(Samples.toDoubles(roundTrip(values, 7))).sum() / values.length;
    // Independent draws would miss by 0.008 of bfloat16's ulp of 2^-7; truncation misses by 0.38.
    assertThat(mean).isCloseTo(1.003, within(0.01 * 0x1p-7));
  }

  private float[] roundTrip(float[] values, int key) {
    int pairs = values.length / 2;
    int[] packed = new int[pairs + 1];
    float[] rounded = new float[values.length];
    scalar.narrow(values, packed, 1, pairs, key);
    scalar.widen(packed, 1, rounded, pairs);
    return rounded;
  }

  private void compare(Bfloat16Ops vector) {
    for (int at : new int[] {0, 1, 6}) {
      for (int pairs = 0; pairs <= MAX_LENGTH; pairs++) {
        int key = random.nextInt();
        float[] values = samples.signed(2 * ROOM);
        int[] expected = random.ints(ROOM).toArray();
        int[] actual = expected.clone();
        scalar.narrow(values, expected, at, pairs, key);
        vector.narrow(values, actual, at, pairs, key);
        assertThat(actual).as("%d pairs at %d", pairs, at).isEqualTo(expected);

        float[] widened = values.clone();
        scalar.widen(expected, at, values, pairs);
        vector.widen(expected, at, widened, pairs);
        assertThat(widened).as("%d pairs at %d", pairs, at).isEqualTo(values);
      }
    }
  }
}
