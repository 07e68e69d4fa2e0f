package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Goes a distance from a point in a direction, and clears the gradient there. If it {@code stays},
 * it keeps that gradient instead, and leaves in the old point and gradient how each has changed.
 */
record Move(boolean stays, float distance) {

  void run(
      float[] trials,
      float[] trialGradients,
      float[] points,
      float[] directions,
      @Only("stays") float[] oldGradients,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector x = fromArray(SPECIES, points, i);
      FloatVector trial = x.add(fromArray(SPECIES, directions, i).mul(distance));
      if (stays) {
        FloatVector old = fromArray(SPECIES, oldGradients, i);
        fromArray(SPECIES, trialGradients, i).sub(old).intoArray(oldGradients, i);
        trial.sub(x).intoArray(points, i);
      } else {
        FloatVector.zero(SPECIES).intoArray(trialGradients, i);
      }
      trial.intoArray(trials, i);
    }
  }
}
