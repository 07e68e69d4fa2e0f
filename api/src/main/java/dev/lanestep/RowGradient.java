package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Tiered;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The gradient of a table of which a step touches few rows, such as an embedding. It holds only the
 * rows that were added, a repeated row as its sum, plus one {@code int} for each row of the table.
 * Like a dense gradient it stays as it is until it is cleared, by {@link #clear} or by an optimizer
 * with {@code zeroGradients}. It is for one thread at a time: a second, or a step that meets a
 * thread which is still adding, gets a {@link ConcurrentModificationException}.
 *
 * @param <A> {@code float[]} or {@code double[]}
 */
public final class RowGradient<A> {
  final ElementType<A> type;
  final int rows;
  final int width;
  private final Tiered<ArrayOps<A>> ops;

  /** For each row of the table, its slot plus one, or 0 if it is untouched. */
  private final int[] slotOfRow;

  private int[] rowOfSlot = new int[0];
  private A values;
  private int touched;
  private final AtomicBoolean inUse = new AtomicBoolean();

  @SuppressWarnings("UnusedVariable") // Storing it keeps the reads alive.
  private double prefetched;

  RowGradient(ElementType<A> type, int rows, int width) {
    Arguments.check(
        rows >= 0 && width > 0 && (long) rows * width <= Integer.MAX_VALUE,
        "%d rows of width %d are not the shape of a table in an array",
        rows,
        width);
    this.type = type;
    this.rows = rows;
    this.width = width;
    this.ops = Ops.of(type);
    this.slotOfRow = new int[rows];
    this.values = type.allocate(0);
  }

  /** An empty gradient for a float table. */
  public static RowGradient<float[]> ofFloats(int rows, int width) {
    return new RowGradient<>(ElementType.FLOAT, rows, width);
  }

  /** An empty gradient for a double table. */
  public static RowGradient<double[]> ofDoubles(int rows, int width) {
    return new RowGradient<>(ElementType.DOUBLE, rows, width);
  }

  /**
   * Adds one row's gradient, copied from {@code values} at {@code offset}.
   *
   * @throws IllegalArgumentException if the row or the offset is out of range
   */
  public void add(int row, A values, int offset) {
    checkRow(row);
    Arguments.checkSlice("values", Array.getLength(values), offset, width);
    enter();
    try {
      addScaled(row, values, offset, 1);
    } finally {
      leave();
    }
  }

  /**
   * Adds the gradients of several rows, which stand one after another in {@code values}.
   *
   * @throws IllegalArgumentException with nothing added, if a row is out of range or the lengths
   *     disagree
   */
  public void add(int[] rows, A values) {
    if ((long) rows.length * width != Array.getLength(values)) {
      throw Arguments.refusal(
          "values has length %d, but should hold %d rows of width %d",
          Array.getLength(values), rows.length, width);
    }
    enter();
    try {
      addAll(rows, values);
    } finally {
      leave();
    }
  }

  private void addAll(int[] rows, A values) {
    int untouched = 0;
    for (int row : rows) {
      checkRow(row);
      untouched += slotOfRow[row] == 0 ? 1 : 0; // Which also fetches all these entries at once.
    }
    reserve(untouched);
    for (int i = 0; i < rows.length; i++) {
      addScaled(rows[i], values, i * width, 1);
    }
  }

  /** How many distinct rows have been added. */
  public int touchedRows() {
    return touched;
  }

  /** Forgets all rows, in time proportional to their number. */
  public void clear() {
    enter();
    forget();
    leave();
  }

  void enter() {
    if (!inUse.compareAndSet(false, true)) {
      throw new ConcurrentModificationException(
          "another thread is using this RowGradient; let one thread add to it, and step afterwards");
    }
  }

  void leave() {
    inUse.setRelease(false);
  }

  /** Makes room for the rows of another gradient, so that adding them cannot fail. */
  void reserveFor(RowGradient<A> other) {
    int untouched = 0;
    for (int slot = 0; slot < other.touched; slot++) {
      untouched += slotOfRow[other.rowOf(slot)] == 0 ? 1 : 0;
    }
    reserve(untouched);
  }

  void forget() {
    for (int slot = 0; slot < touched; slot++) {
      slotOfRow[rowOfSlot[slot]] = 0;
    }
    touched = 0;
  }

  /** The touched rows' values, slot after slot, in the order in which they were first added. */
  A values() {
    return values;
  }

  int rowOf(int slot) {
    return rowOfSlot[slot];
  }

  /** Starts to fetch the rows of a table that a run of slots belongs to. */
  void prefetch(A table, int fromSlot, int slots) {
    prefetched =
        ops.get().touchRows(table, width, rowOfSlot, fromSlot, Math.min(touched, fromSlot + slots));
  }

  void addScaled(int row, A source, int sourceAt, double factor) {
    int slot = slotOfRow[row] - 1;
    if (slot >= 0) {
      ops.get().addScaled(values, slot * width, source, sourceAt, factor, width);
      return;
    }
    reserve(1);
    ops.get().scale(values, touched * width, source, sourceAt, factor, width);
    rowOfSlot[touched] = row;
    slotOfRow[row] = ++touched;
  }

  void reserve(int moreRows) {
    long needed = Math.min(rows, (long) touched + moreRows);
    if (needed <= rowOfSlot.length) {
      return;
    }
    int capacity = (int) Math.min(rows, Math.max(needed, 2L * rowOfSlot.length));
    A larger = type.allocate(capacity * width);
    System.arraycopy(values, 0, larger, 0, touched * width);
    rowOfSlot = Arrays.copyOf(rowOfSlot, capacity);
    values = larger;
  }

  private void checkRow(int row) {
    if (row < 0 || row >= rows) {
      throw Arguments.refusal("row %d is out of range for a table of %d rows", row, rows);
    }
  }
}
