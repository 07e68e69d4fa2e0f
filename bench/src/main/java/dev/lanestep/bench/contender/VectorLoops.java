package dev.lanestep.bench.contender;

import java.util.function.Consumer;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The yardsticks that C2 does not vectorize by itself. They need the incubator flag. */
final class VectorLoops {
  private static final VectorSpecies<Float> WIDE = FloatVector.SPECIES_PREFERRED;

  /** Another width than Lanestep chooses, unless this machine has only 128 bits. */
  private static final VectorSpecies<Float> OTHER =
      WIDE.withShape(VectorShape.forBitSize(Trainer.BITS));

  private VectorLoops() {}

  /** Has the JIT compile a loop, which long calls would bring about only slowly. */
  static void warmUp(Consumer<float[]> loop) {
    float[] scratch = new float[131];
    for (int call = 0; call < 20_000; call++) {
      loop.accept(scratch);
    }
  }

  /** A bare norm: four sums in registers, in no fixed order and with no care for overflow. */
  static double sumSquares(float[] g, int from, int to) {
    int lanes = WIDE.length();
    FloatVector a = FloatVector.zero(WIDE);
    FloatVector b = a;
    FloatVector c = a;
    FloatVector d = a;
    int i = from;
    for (; i <= to - 4 * lanes; i += 4 * lanes) {
      FloatVector w = FloatVector.fromArray(WIDE, g, i);
      FloatVector x = FloatVector.fromArray(WIDE, g, i + lanes);
      FloatVector y = FloatVector.fromArray(WIDE, g, i + 2 * lanes);
      FloatVector z = FloatVector.fromArray(WIDE, g, i + 3 * lanes);
      a = a.add(w.mul(w));
      b = b.add(x.mul(x));
      c = c.add(y.mul(y));
      d = d.add(z.mul(z));
    }
    float sum = a.add(b).add(c.add(d)).reduceLanes(VectorOperators.ADD);
    for (; i < to; i++) {
      sum += g[i] * g[i];
    }
    return sum;
  }

  /** A trainer's own loop, {@code y = y / 2 + x}, in the other width. */
  static void blend(float[] x, float[] y) {
    for (int i = 0; i < OTHER.loopBound(x.length); i += OTHER.length()) {
      FloatVector.fromArray(OTHER, y, i)
          .mul(0.5f)
          .add(FloatVector.fromArray(OTHER, x, i))
          .intoArray(y, i);
    }
  }
}
