package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.SumSquaresStep;
import org.jspecify.annotations.Nullable;

/** L2 norms that neither overflow nor underflow on the way, in a fixed order of summation. */
public final class Norms {
  private static final Step SUM = new SumSquaresStep();

  // Powers of two that bring the squares of the smallest and of the largest values into range.
  private static final double FLOAT_RESCALE = 0x1p88;
  private static final double DOUBLE_RESCALE = 0x1p716;

  /** For each kind of memory and type. All that a race can cost is a second, equal instance. */
  private static final @Nullable Norms[] KNOWN = new Norms[4 * Form.NEGATED];

  private final Loop plain;
  private final Loop rescaled;
  private final double rescale;
  private final Adjustments up;
  private final Adjustments down;

  private Norms(Memory values) {
    long layout = values.type.form | Form.operand(0, values.kind);
    plain = Loop.of(SUM, layout);
    rescaled = Loop.of(SUM, layout | Form.RESCALES);
    rescale = values.type == ElementType.FLOAT ? FLOAT_RESCALE : DOUBLE_RESCALE;
    up = new Adjustments(0, Math.sqrt(rescale), new double[0], 0);
    down = new Adjustments(0, 1 / Math.sqrt(rescale), new double[0], 0);
  }

  /** Norms of memory that is stored as this is. Once they have been had, this allocates nothing. */
  static Norms in(Memory values) {
    int index = 2 * values.kind + values.type.index;
    Norms known = KNOWN[index];
    if (known == null) {
      known = new Norms(values);
      KNOWN[index] = known;
    }
    return known;
  }

  /** The norm of a whole array. */
  public static double of(Memory array) {
    Tiles tiles = new Tiles();
    tiles.reserve(array.type, 0, 0);
    double[] norms = new double[Chunks.count(array.length)];
    for (int chunk = 0; chunk < norms.length; chunk++) {
      norms[chunk] = in(array).ofChunk(array, chunk, array.length, tiles);
    }
    return combine(norms, 0, norms.length);
  }

  /** The norm of a chunk of the first {@code length} values; not finite if one of them is not. */
  double ofChunk(Memory values, int chunk, int length, Tiles tiles) {
    int at = Chunks.start(chunk, length);
    int count = Chunks.start(chunk + 1, length) - at;
    Memory columns = tiles.of(values.type).columns();
    double sum =
        plain.run(SUM, Adjustments.NONE, values, at, columns, 0, Memory.NONE, count, tiles);
    boolean tiny = sum * rescale < 1;
    if (!tiny && sum != Double.POSITIVE_INFINITY) {
      return Math.sqrt(sum);
    }
    sum = rescaled.run(SUM, tiny ? up : down, values, at, columns, 0, Memory.NONE, count, tiles);
    return tiny ? Math.sqrt(sum) / rescale : Math.sqrt(sum) * rescale;
  }

  /** The norm of a whole, from the norms of its chunks. */
  static double combine(double[] norms, int from, int to) {
    if (to - from == 1) {
      return norms[from];
    }
    double sum = sumSquares(norms, from, to, 1);
    if (sum * DOUBLE_RESCALE >= 1 && sum != Double.POSITIVE_INFINITY) {
      return Math.sqrt(sum);
    }
    double factor = sum < 1 ? DOUBLE_RESCALE : 1 / DOUBLE_RESCALE;
    return Math.sqrt(sumSquares(norms, from, to, factor)) / factor;
  }

  private static double sumSquares(double[] norms, int from, int to, double factor) {
    double sum = 0;
    for (int i = from; i < to; i++) {
      sum += (norms[i] * factor) * (norms[i] * factor);
    }
    return sum;
  }
}
