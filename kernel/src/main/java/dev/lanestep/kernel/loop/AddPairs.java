package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * {@code sums = keep gradients}, plus a share of each vector in up to three pairs of L-BFGS's
 * history. Memory delivers several vectors at once faster than one after another. To add more
 * pairs, pass the sums as the gradients.
 */
record AddPairs(
    boolean secondPair,
    boolean thirdPair,
    float keep,
    float aShare,
    float bShare,
    float cShare,
    float dShare,
    float eShare,
    float fShare) {

  void run(
      float[] sums,
      float[] gradients,
      float[] as,
      float[] bs,
      @Only("secondPair") float[] cs,
      @Only("secondPair") float[] ds,
      @Only("thirdPair") float[] es,
      @Only("thirdPair") float[] fs,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector a = fromArray(SPECIES, as, i).mul(aShare);
      FloatVector b = fromArray(SPECIES, bs, i).mul(bShare);
      FloatVector sum = fromArray(SPECIES, gradients, i).mul(keep).add(a.add(b));
      if (secondPair) {
        FloatVector c = fromArray(SPECIES, cs, i).mul(cShare);
        sum = sum.add(c.add(fromArray(SPECIES, ds, i).mul(dShare)));
      }
      if (thirdPair) {
        FloatVector e = fromArray(SPECIES, es, i).mul(eShare);
        sum = sum.add(e.add(fromArray(SPECIES, fs, i).mul(fShare)));
      }
      sum.intoArray(sums, i);
    }
  }
}
