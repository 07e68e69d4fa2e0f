package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;

/**
 * Scales values, and then adds and subtracts the {@code grain}. That leaves none between zero and
 * half the grain's last place, so that no product of two is subnormal.
 */
record Normalize(Late scale, float grain) {

  void run(float[] results, float[] values, int length) {
    float factor = (float) scale.value;
    for (int i = 0; i < length; i += LANES) {
      fromArray(SPECIES, values, i).mul(factor).add(grain).sub(grain).intoArray(results, i);
    }
  }
}
