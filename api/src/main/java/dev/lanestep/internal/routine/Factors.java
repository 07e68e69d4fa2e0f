package dev.lanestep.internal.routine;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Late;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AddScaledStep;
import dev.lanestep.kernel.derived.InverseRootsStep;
import dev.lanestep.kernel.derived.MarginsStep;
import dev.lanestep.kernel.derived.OuterStep;

/**
 * Adafactor's estimate for matrices. It advances the mean squares of rows and columns, and turns
 * them into factors whose product is the inverse root of an element's variance.
 */
final class Factors {
  /** The slot of each thread's block. */
  static final int BLOCK = 0;

  // The tensor's slots, which hold sums and then factors. Each band has a set of columns.
  private static final int ROWS = 0;
  private static final int COLUMNS = 1;

  /** What {@code Margins} needs behind a block. */
  private static final int SPARE = 16;

  /** With gradients divided by this, even 2^31 squares at their limit have a finite sum. */
  private static final double HEADROOM = 4;

  // Loops are warmed up on their first step, and rows of this shape take every path.
  private static final Step MARGINS = new MarginsStep(late(2), late(149));
  private static final Step OUTER = new OuterStep(late(2), late(149));

  private static final Step ADD = new AddScaledStep(true, 1, 1);

  private final Site site;
  private final Blocks blocks;
  private final double share;
  private final double epsilon;
  private final Late height = new Late();
  private final Late width = new Late();
  private final Late shareOfSum = new Late();
  private final Step margins = new MarginsStep(height, width);
  private final Step outer = new OuterStep(height, width);
  private final Loop marginsLoop;
  private final Loop outerLoop;
  private final Loop addLoop;
  private final Stage copy;
  private final Stage invert;
  private final Memory[] rows = new Memory[1];
  private final Blocks.Visitor sumBlock = this::sumBlock;
  private final Site.Task sum;
  private final Site.Task scale = this::scale;

  /** {@code share} is that of the new squares in the means. */
  Factors(Site site, Blocks blocks, double gain, double share, double epsilon) {
    this.site = site;
    this.blocks = blocks;
    this.share = share;
    this.epsilon = epsilon;
    marginsLoop = Loop.of(MARGINS, site.weights().type.form);
    outerLoop = Loop.of(OUTER, site.weights().type.form);
    copy =
        site.stage(
            new AddScaledStep(false, 0, gain / HEADROOM),
            site.scratch().array(ROWS),
            site.gradient());
    addLoop = Loop.of(ADD, site.weights().type.form);
    Memory sums = site.scratch().array(ROWS);
    invert = site.stage(new InverseRootsStep(1 - share, shareOfSum), sums, sums, site.state()[0]);
    sum = (from, to, local, tiles) -> blocks.visit(from, to, sumBlock, local, tiles);
  }

  private static Late late(int value) {
    Late late = new Late();
    late.value = value;
    return late;
  }

  void reserve() {
    site.reserveLocal(BLOCK, Math.min(site.weights().length, Blocks.SIZE) + SPARE);
    if (!blocks.areSingle()) {
      site.scratch().reserve(ROWS, blocks.rows());
      site.scratch().reserve(COLUMNS, blocks.bands * blocks.columns());
    }
  }

  /** Reads the gradient, and advances the state. */
  void advance() {
    height.value = blocks.height;
    width.value = blocks.width;
    rows[0] = site.scratch().array(ROWS);
    rows[0].clear(0, blocks.rows());
    Memory columns = site.scratch().array(COLUMNS);
    columns.clear(0, blocks.bands * blocks.columns());
    site.share(blocks.parts, 2L * site.weights().length, sum);
    for (int band = 1; band < blocks.bands; band++) {
      addLoop.run(ADD, columns.base, 0, columns.base, band * blocks.columns(), blocks.columns());
    }
    fold(rows[0], site.state()[0], blocks.width);
    fold(columns, site.state()[1], blocks.height);
    site.share(blocks.matrices, 10 * ((long) blocks.rows() + blocks.columns()), scale);
  }

  /** Writes the factors of a block to the start of a thread's array. */
  void fill(Scratch local, int count, int row, int column) {
    Object columns = site.scratch().array(COLUMNS).base;
    outerLoop.run(outer, local.array(BLOCK).base, 0, columns, column, rows, row, count);
  }

  private void sumBlock(
      int part, int at, int count, int row, int column, Scratch local, Tiles tiles) {
    Memory block = local.array(BLOCK);
    Object columns = site.scratch().array(COLUMNS).base;
    int inBand = part % blocks.bands * blocks.columns() + column;
    copy.run(block, 0, site.gradient(), at, Memory.NONE, count, tiles);
    marginsLoop.run(margins, block.base, 0, columns, inBand, rows, row, count);
  }

  /** Advances an array of state by the means of these sums, which become its inverse roots. */
  private void fold(Memory sums, Memory state, int terms) {
    shareOfSum.value = HEADROOM * HEADROOM * share / terms;
    site.run(invert, sums, sums, site.scratch().after(Memory.NONE, state), state.length);
  }

  /** Takes the mean of each matrix's rows into the factors of its columns. */
  private void scale(int from, int to, Scratch local, Tiles tiles) {
    Object means = site.state()[0].base;
    Object factors = site.scratch().array(COLUMNS).base;
    for (int matrix = from; matrix < to; matrix++) {
      double total = 0;
      for (int i = matrix * blocks.height; i < (matrix + 1) * blocks.height; i++) {
        total += get(means, i);
      }
      double root = Math.sqrt(Math.max(total / blocks.height, epsilon));
      for (int j = matrix * blocks.width; j < (matrix + 1) * blocks.width; j++) {
        set(factors, j, root * get(factors, j));
      }
    }
  }

  private static double get(Object array, int at) {
    return array instanceof float[] floats ? floats[at] : ((double[]) array)[at];
  }

  private static void set(Object array, int at, double value) {
    if (array instanceof float[] floats) {
      floats[at] = (float) value;
    } else {
      ((double[]) array)[at] = value;
    }
  }
}
