package dev.lanestep.kernel.vector;

import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import dev.lanestep.kernel.scalar.ScalarBfloat16Ops;
import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link dev.lanestep.kernel.Bfloat16Ops} in lanes. */
public final class VectorBfloat16Ops extends ScalarBfloat16Ops {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final int[] LANE_NOISE =
      IntStream.range(0, INTS.length()).map(lane -> lane * NOISE_STRIDE).toArray();

  @Override
  public void widen(int[] packed, int at, float[] values, int pairs) {
    int bound = INTS.loopBound(pairs);
    for (int i = 0; i < bound; i += INTS.length()) {
      IntVector both = IntVector.fromArray(INTS, packed, at + i);
      both.and(HIGH).reinterpretAsFloats().intoArray(values, i);
      both.lanewise(LSHL, 16).reinterpretAsFloats().intoArray(values, pairs + i);
    }
    widenFrom(bound, packed, at, values, pairs);
  }

  @Override
  public void narrow(float[] values, int[] packed, int at, int pairs, int key) {
    IntVector laneNoise = IntVector.fromArray(INTS, LANE_NOISE, 0);
    int bound = INTS.loopBound(pairs);
    for (int i = 0; i < bound; i += INTS.length()) {
      IntVector noise = laneNoise.add(key + (at + i) * NOISE_STRIDE);
      IntVector high = FloatVector.fromArray(FLOATS, values, i).reinterpretAsInts();
      IntVector low = FloatVector.fromArray(FLOATS, values, pairs + i).reinterpretAsInts();
      high = high.add(noise.lanewise(LSHR, 16)).and(HIGH);
      low = low.add(noise.and(~HIGH)).lanewise(LSHR, 16);
      high.or(low).intoArray(packed, at + i);
    }
    narrowFrom(bound, values, packed, at, pairs, key);
  }
}
