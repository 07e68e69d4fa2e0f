package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** Adam and AdamW. With AMSGrad, the largest {@code v} so far stands in the root. */
record Adam(
    boolean decays,
    float weightDecay,
    float beta1,
    float meanGain,
    float beta2,
    float rootGain,
    boolean amsGrad,
    float epsilon,
    boolean insideRoot,
    float shrink,
    float rate) {

  void run(
      float[] weights,
      float[] gradients,
      float[] means,
      float[] squares,
      @Only("amsGrad") float[] peaks,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      FloatVector r = g.mul(rootGain);
      FloatVector m = fromArray(SPECIES, means, i).mul(beta1).add(g.mul(meanGain));
      FloatVector v = fromArray(SPECIES, squares, i).mul(beta2).add(r.mul(r));
      m.intoArray(means, i);
      v.intoArray(squares, i);
      if (amsGrad) {
        v = v.max(fromArray(SPECIES, peaks, i));
        v.intoArray(peaks, i);
      }
      FloatVector root = insideRoot ? v.add(epsilon).sqrt() : v.sqrt().add(epsilon);
      p.mul(shrink).sub(m.mul(rate).div(root)).intoArray(weights, i);
    }
  }
}
