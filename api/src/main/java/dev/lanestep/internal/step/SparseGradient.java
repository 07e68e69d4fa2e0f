package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Overlaps;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A gradient for some rows of a table, each in a slot, in the order in which they were first added.
 * As these change with every step, it counts as one chunk.
 */
public final class SparseGradient extends Gradient {
  /** Scattered rows miss every cache; this many are fetched together, and still fit in L1. */
  private static final int PREFETCH_ROWS = 24;

  /** Further into a row, the hardware's prefetcher takes over. */
  private static final int PREFETCH_LINES = 8;

  public final int rows;
  public final int width;

  private final AtomicBoolean inUse = new AtomicBoolean();

  /** For each row of the table, its slot plus one, or 0 if it is untouched. */
  private final int[] slotOfRow;

  private int[] rowOfSlot = new int[0];
  private double[] chunkNorms = new double[0];
  private Memory values;
  private int touched;

  @SuppressWarnings("UnusedVariable") // Storing it keeps the reads alive.
  private double prefetched;

  public SparseGradient(ElementType type, int rows, int width) {
    super(rows * width);
    Arguments.check(
        rows >= 0 && width > 0 && (long) rows * width <= Integer.MAX_VALUE,
        "%d rows of width %d are not the shape of a table in an array",
        rows,
        width);
    this.rows = rows;
    this.width = width;
    this.slotOfRow = new int[rows];
    this.values = Memory.allocate(type, 0);
    // Both loops are made now, so that adding cannot fail halfway.
    Sums.run(Sums.PLAIN.first(), values.base, 0, values.base, 0, 0);
    Sums.run(Sums.PLAIN.adding(), values.base, 0, values.base, 0, 0);
  }

  @Override
  public void enter() {
    if (!inUse.compareAndSet(false, true)) {
      throw new ConcurrentModificationException(
          "another thread is using this RowGradient; give each thread its own, and merge them with"
              + " addAll before the step");
    }
  }

  @Override
  public void leave() {
    inUse.setRelease(false);
  }

  public int touched() {
    return touched;
  }

  public int rowOf(int slot) {
    return rowOfSlot[slot];
  }

  /** Makes room for the first {@code count} of these rows, so that adding them cannot fail. */
  public void reserveFor(int[] coming, int count) {
    int untouched = 0;
    for (int i = 0; i < count; i++) {
      untouched += slotOfRow[coming[i]] == 0 ? 1 : 0; // Which also fetches all these at once.
    }
    reserve((long) touched + untouched);
  }

  /** Makes room for so many rows in all. */
  public void reserve(long slots) {
    if (Math.min(rows, slots) > rowOfSlot.length) {
      int capacity = (int) Math.min(rows, Math.max(slots, 2L * rowOfSlot.length));
      Memory larger = Memory.allocate(values.type, capacity * width);
      values.read(0, count(), larger.base);
      chunkNorms = new double[Chunks.count(larger.length)];
      rowOfSlot = Arrays.copyOf(rowOfSlot, capacity);
      values = larger;
    }
  }

  public void add(int row, Object source, int sourceAt) {
    add(row, source, sourceAt, Sums.PLAIN);
  }

  /** Adds another's rows, in their order. Nothing is added if there is no room for all. */
  public void addAll(SparseGradient other) {
    reserveFor(other.rowOfSlot, other.touched);
    for (int slot = 0; slot < other.touched; slot++) {
      add(other.rowOfSlot[slot], other.values.base, slot * width);
    }
  }

  private void add(int row, Object source, int sourceAt, Sums sums) {
    boolean fresh = slotOfRow[row] == 0;
    int slot = slotFor(row);
    Sums.run(
        fresh ? sums.first() : sums.adding(), values.base, slot * width, source, sourceAt, width);
  }

  /** The slot of a row, which if it is new holds anything. */
  public int slotFor(int row) {
    if (slotOfRow[row] == 0) {
      reserve(touched + 1L);
      rowOfSlot[touched] = row;
      slotOfRow[row] = ++touched;
    }
    return slotOfRow[row] - 1;
  }

  public void clear() {
    for (int slot = 0; slot < touched; slot++) {
      slotOfRow[rowOfSlot[slot]] = 0;
    }
    touched = 0;
  }

  @Override
  void clear(int from, int to) {
    clear();
  }

  @Override
  public Memory values() {
    return values;
  }

  @Override
  int count() {
    return touched * width;
  }

  @Override
  int weightIndex(int element) {
    return rowOfSlot[element / width] * width + element % width;
  }

  @Override
  int size() {
    return Math.min(length, Chunks.MAX);
  }

  @Override
  long flags() {
    return Form.FLUSHES; // Always, as a row might never be touched at the steps of a period.
  }

  @Override
  void addTo(Overlaps overlaps) {
    overlaps.add(this, 0, 1);
  }

  @Override
  Gradient prepareSum(@Nullable Gradient sum) {
    SparseGradient table =
        sum != null ? (SparseGradient) sum : new SparseGradient(values.type, rows, width);
    table.reserveFor(rowOfSlot, touched);
    return table;
  }

  @Override
  void accumulate(Gradient sum, int from, int to, StepGroup group, Tiles tiles) {
    SparseGradient table = (SparseGradient) sum;
    Sums sums = group.sums;
    if (!sums.whole().adds()) {
      table.clear();
    } else if (sums.whole().keep() != 1) {
      Sums.run(sums.scaling(), table.values.base, 0, table.values.base, 0, table.count());
    }
    for (int slot = 0; slot < touched; slot++) {
      table.add(rowOfSlot[slot], values.base, slot * width, sums);
    }
  }

  @Override
  double norm(int chunk, Tiles tiles) {
    int chunks = Chunks.count(count());
    for (int i = 0; i < chunks; i++) {
      chunkNorms[i] = Norms.in(values).ofChunk(values, i, count(), tiles);
    }
    return Norms.combine(chunkNorms, 0, chunks);
  }

  @Override
  int start(int chunk) {
    return chunk == 0 ? 0 : count();
  }

  @Override
  void update(Tensor tensor, int from, int to, StepGroup group, Tiles tiles) {
    for (int slot = 0; slot < touched; slot++) {
      prefetchIfDue(tensor, slot);
      group.update(tensor, rowOfSlot[slot] * width, values, slot * width, width, tiles);
    }
  }

  void prefetchIfDue(Tensor tensor, int slot) {
    if (slot % PREFETCH_ROWS == 0) {
      prefetch(tensor.weights, slot);
      for (Memory array : tensor.state) {
        prefetch(array, slot);
      }
      if (tensor.average != null) {
        prefetch(tensor.average.values, slot);
      }
    }
  }

  /**
   * Reads a little of each cache line at the start of the next rows. Nothing waits for these reads,
   * so they overlap, which is as near as Java comes to a prefetch.
   */
  private void prefetch(Memory table, int from) {
    int line = 64 / table.type.bytes;
    int reach = Math.min(width, PREFETCH_LINES * line);
    int to = Math.min(touched, from + PREFETCH_ROWS);
    double sum = 0;
    for (int column = 0; column < reach + line - 1; column += line) {
      for (int slot = from; slot < to; slot++) {
        sum += table.get(rowOfSlot[slot] * width + Math.min(column, reach - 1));
      }
    }
    prefetched = sum;
  }
}
