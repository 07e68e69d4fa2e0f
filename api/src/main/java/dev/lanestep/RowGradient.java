package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.step.SparseGradient;
import java.lang.reflect.Array;
import java.util.ConcurrentModificationException;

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
  final SparseGradient rows;

  private RowGradient(ElementType type, int rows, int width) {
    this.rows = new SparseGradient(type, rows, width);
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
    Arguments.checkSlice("values", Array.getLength(values), offset, rows.width);
    rows.enter();
    try {
      rows.add(row, values, offset);
    } finally {
      rows.leave();
    }
  }

  /**
   * Adds the gradients of several rows, which stand one after another in {@code values}.
   *
   * @throws IllegalArgumentException with nothing added, if a row is out of range or the lengths
   *     disagree
   */
  public void add(int[] indices, A values) {
    if ((long) indices.length * rows.width != Array.getLength(values)) {
      throw Arguments.refusal(
          "values has length %d, but should hold %d rows of width %d",
          Array.getLength(values), indices.length, rows.width);
    }
    for (int row : indices) {
      checkRow(row);
    }
    rows.enter();
    try {
      rows.reserveFor(indices, indices.length);
      for (int i = 0; i < indices.length; i++) {
        rows.add(indices[i], values, i * rows.width);
      }
    } finally {
      rows.leave();
    }
  }

  /**
   * Adds all rows of another gradient, which stays as it is. So several threads can each fill their
   * own, and one then merges them. Merged in a fixed order, they give the same bits in every run.
   *
   * @throws IllegalArgumentException if the other is this one, or is for another shape or type
   */
  public void addAll(RowGradient<A> other) {
    Arguments.check(other != this, "a RowGradient cannot be added to itself");
    if (!other.table().equals(table())) {
      throw Arguments.refusal("cannot add a gradient for %s to one for %s", other.table(), table());
    }
    rows.enter();
    try {
      other.rows.enter();
      try {
        rows.addAll(other.rows);
      } finally {
        other.rows.leave();
      }
    } finally {
      rows.leave();
    }
  }

  /** How many distinct rows have been added. */
  public int touchedRows() {
    return rows.touched();
  }

  /** Forgets all rows, in time proportional to their number. */
  public void clear() {
    rows.enter();
    rows.clear();
    rows.leave();
  }

  private String table() {
    return rows.rows + " rows of " + rows.width + " " + rows.values().type + "s";
  }

  private void checkRow(int row) {
    if (row < 0 || row >= rows.rows) {
      throw Arguments.refusal("row %d is out of range for a table of %d rows", row, rows.rows);
    }
  }
}
