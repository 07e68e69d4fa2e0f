package dev.lanestep.internal.matrix;

import static dev.lanestep.internal.matrix.Patches.LENGTH;
import static dev.lanestep.internal.matrix.Patches.SIDE;
import static dev.lanestep.internal.matrix.Patches.at;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AddScaledStep;
import dev.lanestep.kernel.derived.NormalizeStep;
import dev.lanestep.kernel.derived.ProductStep;
import dev.lanestep.kernel.derived.TransposeStep;

/**
 * Multiplies matrices that lie in {@link Patches}, which are also the unit of their sizes. One
 * thread makes a patch of the result from start to end, so the number of threads changes no bit.
 */
@SuppressWarnings("NullAway.Init") // Fields stand in for closures, as a step may not allocate.
final class Products {
  /** A product of two patches, in units of one SGD update. */
  static final long WORK = 4 * LENGTH;

  /** The patches that are summed in one call. They stay in L2, and fix the order of summation. */
  private static final int DEPTH = 32;

  /** In a large result, a task takes a square of patches, whose factors it then finds in L2. */
  private static final int MAX_SPAN = 4;

  /** The slot in which a thread sums any further patches. */
  private static final int PART = 0;

  private static final Step PRODUCT = new ProductStep();
  private static final Step TRANSPOSE = new TransposeStep();
  private static final Step ADD = new AddScaledStep(true, 1, 1);
  private static final Memory FLOAT_IDENTITY = identity(ElementType.FLOAT);
  private static final Memory DOUBLE_IDENTITY = identity(ElementType.DOUBLE);

  private enum Kind {
    GENERAL,
    SYMMETRIC,
    QUADRATIC
  }

  private final Site site;
  private final Memory identity;
  private final Step rounding;
  private final Step constantTerm;
  private final Step linearTerm;
  private final Loop multiplies;
  private final Loop transposes;
  private final Loop rounds;
  private final Loop adds;

  private final Site.Task makesSquares =
      (from, to, local, tiles) -> makeSquares(from, to, local.array(PART).base);
  private final Site.Task transposesPatches = (from, to, local, tiles) -> transposeAll(from, to);

  // Of the call under way.
  private Memory left;
  private final Memory[] right = new Memory[1];
  private Memory result;
  private int depth;
  private int rows;
  private int columns;
  private Kind kind;
  private int span;

  /** Takes the coefficients of {@link #quadratic}. */
  Products(Site site, double a, double b, double c) {
    ElementType type = site.weights().type;
    this.site = site;
    identity = type == ElementType.FLOAT ? FLOAT_IDENTITY : DOUBLE_IDENTITY;
    Late one = new Late();
    one.value = 1;
    rounding = new NormalizeStep(one, grain(type));
    constantTerm = new AddScaledStep(true, 1, a);
    linearTerm = new AddScaledStep(true, c, b);
    multiplies = Loop.of(PRODUCT, type.form);
    transposes = Loop.of(TRANSPOSE, type.form);
    rounds = Loop.of(rounding, type.form);
    adds = Loop.of(ADD, type.form);
  }

  /** Too small to matter beside a norm of 1, and large enough to keep all products normal. */
  static double grain(ElementType type) {
    return type == ElementType.FLOAT ? 0x1p-36 : 0x1p-450;
  }

  void reserve() {
    site.reserveLocal(PART, LENGTH);
  }

  /** {@code z = transpose(x) y}, where each factor has {@code depth} rows. */
  void multiply(Memory x, Memory y, int depth, Memory z, int rows, int columns) {
    set(x, y, depth, z, rows, columns, Kind.GENERAL);
    share();
  }

  /** The same in half the time, where the result is known to be symmetric. */
  void multiplySymmetric(Memory x, Memory y, int depth, Memory z, int side) {
    set(x, y, depth, z, side, side, Kind.SYMMETRIC);
    share();
  }

  /** {@code z = a I + b x + c x x}, for a symmetric {@code x}. */
  void quadratic(Memory x, Memory z, int side) {
    set(x, x, side, z, side, side, Kind.QUADRATIC);
    share();
  }

  /** {@code z = transpose(x)}, where {@code x} has these sizes. */
  void transpose(Memory x, int rows, int columns, Memory z) {
    set(x, x, 0, z, rows, columns, Kind.GENERAL);
    site.share(rows * columns, 3L * LENGTH * rows * columns, transposesPatches);
  }

  /**
   * Adds up the first so many squares along the diagonal of the patch {@code x}. The sum takes the
   * place of each in the patch {@code z}, which is otherwise zero.
   */
  void addSquares(Memory x, int squares, int side, Memory z) {
    int next = side * (SIDE + 1);
    z.clear(0, LENGTH);
    for (int row = 0; row < side * SIDE; row += SIDE) {
      for (int i = 0; i < squares; i++) {
        adds.run(ADD, z.base, row, x.base, row + i * next, side);
      }
      for (int i = 1; i < squares; i++) {
        ElementType.copy(z.base, row, z.base, row + i * next, side);
      }
    }
  }

  private void set(Memory x, Memory y, int depth, Memory z, int rows, int columns, Kind kind) {
    this.left = x;
    this.right[0] = y;
    this.depth = depth;
    this.result = z;
    this.rows = rows;
    this.columns = columns;
    this.kind = kind;
  }

  private void share() {
    span = Math.max(1, Math.min(MAX_SPAN, Math.min(rows, columns) / 16));
    int tasks = kind == Kind.GENERAL ? spans(rows) * spans(columns) : half(spans(rows));
    long patches = kind == Kind.GENERAL ? rows * columns : half(rows);
    site.share(tasks, WORK * patches * depth, makesSquares);
  }

  private int spans(int patches) {
    return (patches + span - 1) / span;
  }

  /** The number of places on and above a diagonal. */
  private static int half(int side) {
    return side * (side + 1) / 2;
  }

  /** Neighbours share columns of the larger factor, which are then fetched only once. */
  private void makeSquares(int from, int to, Object part) {
    for (int i = from, column = 0; i < to; i++) {
      if (kind != Kind.GENERAL) {
        while (half(column + 1) <= i) {
          column++;
        }
        makeSquare(span * (i - half(column)), span * column, part);
      } else if (rows > columns) {
        makeSquare(span * (i / spans(columns)), span * (i % spans(columns)), part);
      } else {
        makeSquare(span * (i % spans(rows)), span * (i / spans(rows)), part);
      }
    }
  }

  private void makeSquare(int top, int first, Object part) {
    for (int k = 0; k < depth; k += DEPTH) {
      for (int column = first; column < Math.min(first + span, columns); column++) {
        int bottom = Math.min(top + span, kind == Kind.GENERAL ? rows : column + 1);
        for (int row = top; row < bottom; row++) {
          addProducts(row, column, k, part);
          if (k + DEPTH >= depth) {
            finish(row, column);
          }
        }
      }
    }
  }

  private void addProducts(int row, int column, int k, Object part) {
    int at = at(row, column, rows);
    multiplies.run(
        PRODUCT,
        k == 0 ? result.base : part,
        k == 0 ? at : 0,
        left.base,
        at(k, row, depth),
        right,
        at(k, column, depth),
        Math.min(DEPTH, depth - k) * LENGTH);
    if (k > 0) {
      adds.run(ADD, result.base, at, part, 0, LENGTH);
    }
  }

  private void finish(int row, int column) {
    int at = at(row, column, rows);
    if (kind == Kind.QUADRATIC) {
      adds.run(linearTerm, result.base, at, left.base, at, LENGTH);
      if (row == column) {
        adds.run(constantTerm, result.base, at, identity.base, 0, LENGTH);
      }
    }
    rounds.run(rounding, result.base, at, result.base, at, LENGTH);
    if (kind != Kind.GENERAL && row != column) {
      transposePatch(result, row, column);
    }
  }

  private void transposeAll(int from, int to) {
    for (int i = from; i < to; i++) {
      transposePatch(left, i % rows, i / rows);
    }
  }

  private void transposePatch(Memory source, int i, int j) {
    transposes.run(TRANSPOSE, source.base, at(i, j, rows), result.base, at(j, i, columns), LENGTH);
  }

  private static Memory identity(ElementType type) {
    Memory patch = Memory.allocate(type, LENGTH);
    for (int at = 0; at < LENGTH; at += SIDE + 1) {
      Memory.ofSlice("", patch.base, at, 1).fill(1);
    }
    return patch;
  }
}
