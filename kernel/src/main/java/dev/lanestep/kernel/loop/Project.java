package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Goes a distance from a point in a direction, and stops each coordinate at its bounds, and at 0 if
 * it is penalized. Its velocity is 0 once it has stopped, and until then its direction. Signs are
 * as in {@link TimesSign}.
 */
record Project(boolean bounded, boolean penalized, float distance) {

  void run(
      float[] trials,
      float[] velocities,
      float[] points,
      float[] directions,
      @Only("bounded") float[] lowers,
      @Only("bounded") float[] uppers,
      @Only("penalized") float[] penalties,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector x = fromArray(SPECIES, points, i);
      FloatVector d = fromArray(SPECIES, directions, i);
      FloatVector straight = x.add(d.mul(distance));
      FloatVector trial = straight;
      if (bounded) {
        trial = trial.max(fromArray(SPECIES, lowers, i)).min(fromArray(SPECIES, uppers, i));
      }
      if (penalized) {
        FloatVector huge = x.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).max(-1f).min(1f);
        huge = huge.mul(fromArray(SPECIES, penalties, i)).mul(Float.MAX_VALUE).mul(Float.MAX_VALUE);
        FloatVector side = huge.max(-1f).min(1f);
        trial = trial.sub(trial.mul(side).min(0f).mul(side));
      }
      trial.intoArray(trials, i);
      FloatVector stopped =
          trial.sub(straight).abs().mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).min(1f);
      d.sub(d.mul(stopped)).intoArray(velocities, i);
    }
  }
}
