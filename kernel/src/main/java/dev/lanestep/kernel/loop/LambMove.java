package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;

/**
 * LAMB's last loop. It reads the directions, or works them out {@code again}. The rate comes as its
 * root, as beside a tiny direction it may be past the range of a float.
 */
record LambMove(
    boolean again,
    float correction,
    float epsilon,
    boolean decays,
    float weightDecay,
    Late rootOfRate) {

  void run(
      float[] weights,
      float[] directions,
      @Only("again") float[] means,
      @Only("again") float[] squares,
      int length) {
    float root = (float) rootOfRate.value;
    float lowest = -Float.MAX_VALUE; // A weight of minus infinity, less itself, would be NaN.
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector u;
      if (again) {
        u = fromArray(SPECIES, means, i).mul(correction);
        u = u.div(fromArray(SPECIES, squares, i).sqrt().add(epsilon));
        if (decays) {
          FloatVector d = p.mul(weightDecay);
          u = u.add(HAS_MASKS ? d.blend(lowest, d.lt(lowest)) : d.max(lowest));
        }
      } else {
        u = fromArray(SPECIES, directions, i);
      }
      p.sub(u.mul(root).mul(root)).intoArray(weights, i);
    }
  }
}
