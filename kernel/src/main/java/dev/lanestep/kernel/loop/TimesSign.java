package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * {@code products = gradients sign(signs)}. A sign needs no mask: all but 0 is scaled past 1 and
 * clamped.
 */
record TimesSign() {

  void run(float[] products, float[] gradients, float[] signs, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector huge = fromArray(SPECIES, signs, i).mul(Float.MAX_VALUE).mul(Float.MAX_VALUE);
      fromArray(SPECIES, gradients, i).mul(huge.max(-1f).min(1f)).intoArray(products, i);
    }
  }
}
