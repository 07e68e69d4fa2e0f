package dev.lanestep.internal.routine;

import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import java.util.List;

/**
 * Cuts a stack of matrices into blocks that stay in cache, and those into parts for threads. A part
 * is a band of one matrix's rows, or some small matrices. The cut depends on the shape alone, which
 * fixes the order of sums. A vector counts as matrices of one element.
 */
final class Blocks {
  /** The most elements of a block. */
  static final int SIZE = 4096;

  // Each band has its own sums of columns, so there are few; but no sum in floats is very long.
  private static final int SMALLEST_BAND = 8 * SIZE;
  private static final int FEWEST_ROWS = 16;
  private static final int MOST_ROWS = 4096;
  private static final int USUAL_BANDS = 64;

  interface Visitor {
    /**
     * Works on the block of {@code count} elements from {@code at}.
     *
     * @param row its first, counted through all matrices
     * @param column likewise
     */
    void visit(int part, int at, int count, int row, int column, Scratch local, Tiles tiles);
  }

  boolean isVector;
  int matrices;
  int height;
  int width;

  /** Of each matrix. */
  int bands;

  int parts;
  private int matricesPerPart;

  void cut(List<Long> shape, int length) {
    isVector = shape.size() < 2;
    height = isVector ? 1 : shape.get(shape.size() - 2).intValue();
    width = isVector ? 1 : shape.get(shape.size() - 1).intValue();
    int size = height * width;
    matrices = length / size;
    int wanted = Math.min(USUAL_BANDS, Math.min(height / FEWEST_ROWS, size / SMALLEST_BAND));
    bands = Math.max(wanted, (height - 1) / MOST_ROWS + 1);
    matricesPerPart = Math.max(1, SIZE / size);
    parts = ((matrices - 1) / matricesPerPart + 1) * bands;
  }

  /** Whether each matrix is one element, as in a vector or a convolution of 1 by 1. */
  boolean areSingle() {
    return height == 1 && width == 1;
  }

  int rows() {
    return matrices * height;
  }

  int columns() {
    return matrices * width;
  }

  /** Visits the blocks of some parts, in order. */
  void visit(int from, int to, Visitor visitor, Scratch local, Tiles tiles) {
    int rowsPerBlock = Math.max(1, SIZE / width);
    for (int part = from, row = firstRow(from); part < to; part++) {
      for (int end = firstRow(part + 1), rows; row < end; row += rows) {
        rows = Math.min(rowsPerBlock, end - row);
        int column = row / height * width;
        for (int done = 0, count; done < width; done += count) {
          count = Math.min(SIZE, width - done);
          visitor.visit(part, row * width + done, rows * count, row, column + done, local, tiles);
        }
      }
    }
  }

  private int firstRow(int part) {
    long matrix = Math.min(matrices, (long) (part / bands) * matricesPerPart);
    return (int) (matrix * height + (long) (part % bands) * height / bands);
  }
}
