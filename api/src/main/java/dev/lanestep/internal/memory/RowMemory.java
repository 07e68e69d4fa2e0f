package dev.lanestep.internal.memory;

import dev.lanestep.internal.Arguments;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** Equally long arrays, as one tensor. */
final class RowMemory extends Memory {
  /** A tensor that stays in cache gains nothing from a prefetch, and nor does a long row. */
  private static final int MIN_PREFETCHED_LENGTH = 1 << 18;

  private static final int MAX_PREFETCHED_WIDTH = 512;

  /** Up to this width, copying a row costs less than a call of a loop. */
  private static final int MAX_COPIED_WIDTH = 512;

  /**
   * A copy of the caller's array of rows, which no other thread can change during a step; or that
   * array itself, if its rows may be replaced.
   */
  private final Object[] rows;

  private final Object[] original;
  private final int width;

  @SuppressWarnings("UnusedVariable")
  private double prefetched;

  private RowMemory(Object[] rows, Object[] original, ElementType type, int width) {
    super(Form.ROWS, rows, 0, type, rows.length * width);
    this.rows = rows;
    this.original = original;
    this.width = width;
  }

  static Memory of(String what, Object[] rows, Object[] original) {
    int width = rows.length == 0 || rows[0] == null ? 0 : Array.getLength(rows[0]);
    for (int row = 0; row < rows.length; row++) {
      if (rows[row] == null) {
        throw new NullPointerException(what + ": row " + row + " is null");
      } else if (Array.getLength(rows[row]) != width) {
        throw Arguments.refusal(
            "%s: row %d has length %d, but row 0 has %d",
            what, row, Array.getLength(rows[row]), width);
      }
    }
    Arguments.check(
        (long) rows.length * width <= Integer.MAX_VALUE,
        "%s: %d rows of %d are more than the 2^31 - 1 elements of a tensor",
        what,
        rows.length,
        width);
    return new RowMemory(
        rows, original, rows instanceof float[][] ? ElementType.FLOAT : ElementType.DOUBLE, width);
  }

  @Override
  public int prefetch(int at, int count) {
    if (length < MIN_PREFETCHED_LENGTH || width > MAX_PREFETCHED_WIDTH) {
      return count;
    }
    // To the end of the chunk, as a cut inside a block of 8-bit state would change its rounding.
    int n = Math.min(count, Chunks.start(Chunks.count(at + 1), length) - at);
    double sum = 0;
    for (int column = 0, line = 64 / type.bytes; column < width + line - 1; column += line) {
      for (int row = at / width, last = (at + n - 1) / width; row <= last; row++) {
        sum += ElementType.get(rows[row], Math.min(column, width - 1));
      }
    }
    if (sum
        == Math.PI) { // Nearly never, so threads share no written line; but the reads must stay.
      prefetched = sum;
    }
    return n;
  }

  @Override
  public @Nullable Memory partOfLongRow(int at, int count) {
    return width > MAX_COPIED_WIDTH
        ? new ArrayMemory(
            Form.ARRAY, rows[at / width], at % width, Math.min(count, width - at % width))
        : null;
  }

  @Override
  public void read(int at, int count, Object tile) {
    if (count == 0) { // An empty matrix may have no width.
      return;
    }
    for (int done = 0, row = at / width, column = at % width; done < count; column = 0) {
      int n = Math.min(count - done, width - column);
      ElementType.copy(rows[row++], column, tile, done, n);
      done += n;
    }
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    if (count == 0) {
      return;
    }
    for (int done = 0, row = at / width, column = at % width; done < count; column = 0) {
      int n = Math.min(count - done, width - column);
      ElementType.copy(tile, done, rows[row++], column, n);
      done += n;
    }
  }

  @Override
  double stored(int at) {
    return ElementType.get(rows[at / width], at % width);
  }

  @Override
  public boolean canVanish() {
    return true;
  }

  @Override
  public @Nullable String obstacle() {
    for (int row = 0; row < rows.length; row++) {
      if (rows[row] != original[row]) {
        return "row " + row + " has been replaced by another array; write into the rows in place";
      } else if (rows == original && (rows[row] == null || Array.getLength(rows[row]) != width)) {
        return "row " + row + " is no longer an array of length " + width;
      }
    }
    return null;
  }

  @Override
  public void addTo(Overlaps overlaps) {
    for (Object row : rows) {
      overlaps.add(row, 0, width);
    }
  }
}
