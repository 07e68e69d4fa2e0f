package dev.lanestep.internal.matrix;

/**
 * How a matrix lies in a scratch array: in patches of 32 by 32, each row by row. The patches of a
 * column follow each other, so a product reads both of its factors straight through.
 */
final class Patches {
  static final int SIDE = 32;
  static final int LENGTH = SIDE * SIDE;

  private Patches() {}

  /** How many it takes to cover so many rows, or columns. */
  static int across(int elements) {
    return (int) ((elements + (SIDE - 1L)) / SIDE);
  }

  /** Where a patch starts, in a matrix with so many rows of them. */
  static int at(int row, int column, int rows) {
    return (column * rows + row) * LENGTH;
  }
}
