package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * The slope of each coordinate on its downhill side, given bounds and an L1 penalty, or 0 if it has
 * no such side. Its freedom is 2 between its edges, which are the bounds and the penalty's kink; 1
 * on an edge that it can leave downhill; and 0 if it is held there. Signs are as in {@link
 * TimesSign}.
 */
record Steepest(boolean bounded, boolean penalized) {

  void run(
      float[] slopes,
      float[] freedoms,
      float[] points,
      float[] lossGradients,
      @Only("bounded") float[] lowers,
      @Only("bounded") float[] uppers,
      @Only("penalized") float[] penalties,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector x = fromArray(SPECIES, points, i);
      FloatVector right = fromArray(SPECIES, lossGradients, i);
      FloatVector left = right;
      FloatVector inside = FloatVector.broadcast(SPECIES, 2f);
      if (penalized) {
        FloatVector penalty = fromArray(SPECIES, penalties, i);
        FloatVector sign = x.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).max(-1f).min(1f);
        FloatVector kink = penalty.sub(penalty.mul(sign.abs()));
        FloatVector middle = right.add(penalty.mul(sign));
        right = middle.add(kink);
        left = middle.sub(kink);
        inside = inside.sub(kink.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).min(2f));
      }
      if (bounded) {
        FloatVector above = fromArray(SPECIES, uppers, i).sub(x);
        FloatVector below = x.sub(fromArray(SPECIES, lowers, i));
        FloatVector canRise = above.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).min(1f);
        FloatVector canFall = below.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).min(1f);
        right = right.mul(canRise);
        left = left.mul(canFall);
        inside = inside.mul(canRise).mul(canFall);
      }
      FloatVector slope = right.min(0f).add(left.max(0f));
      slope.intoArray(slopes, i);
      FloatVector steep = slope.abs().mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).min(1f);
      inside.max(steep).intoArray(freedoms, i);
    }
  }
}
