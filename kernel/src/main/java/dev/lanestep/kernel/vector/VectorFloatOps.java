package dev.lanestep.kernel.vector;

import static jdk.incubator.vector.VectorOperators.GT;

import dev.lanestep.kernel.scalar.ScalarFloatOps;
import java.util.Arrays;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link dev.lanestep.kernel.ArrayOps} in lanes. */
public final class VectorFloatOps extends ScalarFloatOps {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();

  /** Whether a vector divides a row of partial sums; those past 512 bits may not. */
  private static final boolean FITS_PARTIALS = PARTIALS % LANES == 0;

  @Override
  public void scale(
      float[] target, int targetAt, float[] source, int sourceAt, double factor, int length) {
    float f = (float) factor;
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += LANES) {
      FloatVector.fromArray(SPECIES, source, sourceAt + i).mul(f).intoArray(target, targetAt + i);
    }
    if (bound < length) {
      super.scale(target, targetAt + bound, source, sourceAt + bound, factor, length - bound);
    }
  }

  @Override
  public void addScaled(
      float[] target, int targetAt, float[] source, int sourceAt, double factor, int length) {
    float f = (float) factor;
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += LANES) {
      FloatVector term = FloatVector.fromArray(SPECIES, source, sourceAt + i).mul(f);
      FloatVector.fromArray(SPECIES, target, targetAt + i)
          .add(term)
          .intoArray(target, targetAt + i);
    }
    if (bound < length) {
      super.addScaled(target, targetAt + bound, source, sourceAt + bound, factor, length - bound);
    }
  }

  @Override
  public void clamp(
      float[] target, int targetAt, float[] source, int sourceAt, double limit, int length) {
    float high = (float) limit;
    int bound = maskedBound(length);
    for (int i = 0; i < bound; i += LANES) {
      // Not min and max, whose rules for NaN and zeros make them several times slower on x86.
      FloatVector v = FloatVector.fromArray(SPECIES, source, sourceAt + i);
      v.blend(high, v.compare(GT, high)).blend(-high, v.lt(-high)).intoArray(target, targetAt + i);
    }
    if (bound < length) {
      super.clamp(target, targetAt + bound, source, sourceAt + bound, limit, length - bound);
    }
  }

  @Override
  protected void sumPartials(float[] values, int at, int length, float[] partials) {
    if (!FITS_PARTIALS) {
      super.sumPartials(values, at, length, partials);
      return;
    }
    int end = at + length;
    int foursEnd = end - length % (4 * PARTIALS);
    // The sums stay in the array: C2 on JDK 17 sometimes boxes a vector carried through nested
    // loops.
    Arrays.fill(partials, 0, PARTIALS, 0);
    for (int row = at; row < foursEnd; row += 4 * PARTIALS) {
      for (int column = 0; column < PARTIALS; column += LANES) {
        FloatVector a = FloatVector.fromArray(SPECIES, values, row + column);
        FloatVector b = FloatVector.fromArray(SPECIES, values, row + column + PARTIALS);
        FloatVector c = FloatVector.fromArray(SPECIES, values, row + column + 2 * PARTIALS);
        FloatVector d = FloatVector.fromArray(SPECIES, values, row + column + 3 * PARTIALS);
        FloatVector squares = a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d)));
        FloatVector.fromArray(SPECIES, partials, column).add(squares).intoArray(partials, column);
      }
    }
    for (int row = foursEnd; row < end; row += PARTIALS) {
      for (int column = 0; column < PARTIALS; column += LANES) {
        FloatVector a = FloatVector.fromArray(SPECIES, values, row + column);
        FloatVector.fromArray(SPECIES, partials, column).add(a.mul(a)).intoArray(partials, column);
      }
    }
  }

  @Override
  public void flush(float[] values, int at, int length, double threshold) {
    float t = (float) threshold;
    int bound = maskedBound(length);
    for (int i = 0; i < bound; i += LANES) {
      FloatVector v = FloatVector.fromArray(SPECIES, values, at + i);
      v.blend(0, v.abs().lt(t)).intoArray(values, at + i);
    }
    super.flush(values, at + bound, length - bound, threshold);
  }

  /** C2 vectorizes {@code Arrays.fill} only if the JVM has mostly used it on long runs. */
  @Override
  public void fill(float[] values, int at, int length, double value) {
    FloatVector same = FloatVector.broadcast(SPECIES, (float) value);
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += LANES) {
      same.intoArray(values, at + i);
    }
    super.fill(values, at + bound, length - bound, value);
  }

  /** C2 on x86 does not compile a mask of two lanes, and would allocate one for every vector. */
  private static int maskedBound(int length) {
    return LANES > 2 ? SPECIES.loopBound(length) : 0;
  }
}
