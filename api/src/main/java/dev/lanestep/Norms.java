package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;

/** L2 norms that neither overflow nor underflow on the way, in a fixed order of summation. */
final class Norms {
  // Powers of two that bring the squares of the smallest and of the largest values into range.
  private static final double FLOAT_RESCALE = 0x1p88;
  private static final double DOUBLE_RESCALE = 0x1p716;

  private Norms() {}

  /** The norm of the first {@code length} values. */
  static <A> double of(ArrayOps<A> ops, A values, int length, Workspace.Scratch<A> scratch) {
    double[] norms = new double[Chunks.count(length)];
    for (int chunk = 0; chunk < norms.length; chunk++) {
      norms[chunk] =
          ofChunk(ops, values, Chunks.start(chunk), Chunks.length(chunk, length), scratch);
    }
    return combine(norms);
  }

  /** The norm of at most {@link Chunks#MAX} values; not finite if one of them is not. */
  static <A> double ofChunk(
      ArrayOps<A> ops, A values, int at, int length, Workspace.Scratch<A> scratch) {
    double rescale = scratch.type == ElementType.FLOAT ? FLOAT_RESCALE : DOUBLE_RESCALE;
    double sum = ops.sumSquares(values, at, length, scratch.partials);
    boolean tiny = sum * rescale < 1;
    if (tiny ? sum == 0 && ops.isZero(values, at, length) : sum != Double.POSITIVE_INFINITY) {
      return Math.sqrt(sum);
    }
    double factor = tiny ? rescale : 1 / rescale;
    A tile = scratch.tile(Workspace.GRADIENT_TILE);
    ops.scale(tile, 0, values, at, factor, length);
    return Math.sqrt(ops.sumSquares(tile, 0, length, scratch.partials)) / factor;
  }

  /** The norm of a whole, from the norms of its parts. */
  static double combine(double[] norms) {
    if (norms.length == 1) {
      return norms[0];
    }
    double sum = sumSquares(norms, 1);
    if (sum * DOUBLE_RESCALE >= 1 && sum != Double.POSITIVE_INFINITY) {
      return Math.sqrt(sum);
    }
    double factor = sum < 1 ? DOUBLE_RESCALE : 1 / DOUBLE_RESCALE;
    return Math.sqrt(sumSquares(norms, factor)) / factor;
  }

  private static double sumSquares(double[] norms, double factor) {
    double sum = 0;
    for (double norm : norms) {
      sum += (norm * factor) * (norm * factor);
    }
    return sum;
  }
}
