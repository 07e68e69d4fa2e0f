package dev.lanestep.internal.matrix;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.derived.NormalizeStep;

/**
 * Makes a matrix nearly orthogonal. With {@code X} the matrix or its transpose, whichever is wide,
 * an iteration is {@code X = Z X}, where {@code Z = a I + b R + c R R} and {@code R = X
 * transpose(X)}.
 *
 * <p>The next {@code R} is {@code Z R Z}, so a round of iterations needs {@code X} only at its
 * start and its end. Between those, all matrices are small and symmetric, and commute.
 */
public final class NewtonSchulz {
  /** The padding of a larger matrix might not fit in an array. */
  public static final int MAX_LENGTH = 1_000_000_000;

  private static final double A = 3.4445;
  private static final double B = -4.7750;
  private static final double C = 2.0315;

  /**
   * Each iteration makes the rounding errors of {@code R} 12 times larger, until it is made anew.
   * With three and then two, the result is as accurate as the plain iteration's.
   */
  private static final int ITERATIONS_PER_ROUND = 3;

  // Slots of scratch memory. The first two are of the matrix's size, and the others of R's.
  private static final int MATRIX = 0;
  private static final int OTHER = 1;
  private static final int GRAM = 2;
  private static final int FACTOR = 3;
  private static final int SPARE = 4;

  private final Site site;
  private final int iterations;
  private final double epsilon;
  private final Packing packing;
  private final Products products;
  private final Late scale = new Late();
  private final Stage normalize;

  /** A matrix is first divided by its norm, or by {@code epsilon} if that is larger. */
  public NewtonSchulz(Site site, int iterations, double epsilon) {
    ElementType type = site.weights().type;
    this.site = site;
    this.iterations = iterations;
    this.epsilon = epsilon;
    packing = new Packing(site);
    products = new Products(site, A, B, C);
    normalize = site.stage(new NormalizeStep(scale, Products.grain(type)), matrix(), matrix());
  }

  /** Reserves scratch memory, and returns the work of {@link #run}. */
  public long reserve(int rows, int columns) {
    packing.setShape(rows, columns);
    int side = packing.shortPatches();
    for (int slot = MATRIX; slot <= SPARE; slot++) {
      site.scratch().reserve(slot, slot < GRAM ? packing.length() : side * side * Patches.LENGTH);
    }
    products.reserve();
    return Products.WORK * iterations * side * side * (packing.longPatches() + 2L * side);
  }

  /** Where {@link #run} expects the matrix, row by row. */
  public Memory matrix() {
    return site.scratch().array(MATRIX);
  }

  /** Returns the array that then holds the result, row by row. */
  public Memory run(int rows, int columns) {
    Memory flat = matrix();
    Memory other = site.scratch().array(OTHER);
    scale.value = 1 / Math.max(site.norm(flat, rows * columns), epsilon);
    site.run(normalize, flat, flat, Memory.NONE, rows * columns);

    packing.setShape(rows, columns);
    int side = packing.shortPatches();
    int length = packing.longPatches();
    Memory wide = flat;
    Memory tall = other;
    packing.pack(flat, other);
    if (!packing.isTall()) {
      wide = other;
      tall = flat;
      products.transpose(wide, side, length, tall);
    }
    for (int left = iterations; left > 0; ) {
      if (packing.isTall() || left < iterations) {
        products.transpose(tall, length, side, wide);
      }
      int count = Math.min(left, ITERATIONS_PER_ROUND);
      Memory factor = factorOfRound(tall, count);
      left -= count;
      if (left > 0 || packing.isTall()) {
        products.multiply(wide, factor, side, tall, length, side);
      } else {
        products.multiply(factor, wide, side, tall, side, length);
      }
    }
    packing.unpack(tall, wide);
    return wide;
  }

  /** The product of so many iterations' {@code Z}. It overwrites the transpose of {@code X}. */
  private Memory factorOfRound(Memory tall, int count) {
    Scratch scratch = site.scratch();
    Memory gram = scratch.array(GRAM);
    Memory factor = scratch.array(FACTOR);
    Memory spare = scratch.array(SPARE);
    int side = packing.shortPatches();
    int parts = packing.parts();
    products.multiplySymmetric(tall, tall, packing.longPatches(), parts == 1 ? gram : spare, side);
    if (parts > 1) {
      products.addSquares(spare, parts, packing.shortSide(), gram);
    }
    products.quadratic(gram, factor, side);
    Memory z = factor;
    for (int i = 1; i < count; i++) {
      products.multiplySymmetric(gram, z, side, spare, side);
      products.multiplySymmetric(z, spare, side, gram, side);
      z = tall;
      products.quadratic(gram, z, side);
      products.multiplySymmetric(factor, z, side, spare, side);
      Memory free = factor;
      factor = spare;
      spare = free;
    }
    return factor;
  }
}
