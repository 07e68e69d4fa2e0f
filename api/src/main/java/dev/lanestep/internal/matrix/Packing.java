package dev.lanestep.internal.matrix;

import static dev.lanestep.internal.matrix.Patches.LENGTH;
import static dev.lanestep.internal.matrix.Patches.SIDE;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Site;

/**
 * Copies a matrix that is stored row by row into {@link Patches}, padded with zeros, and back. A
 * thin matrix would be mostly padding, so it is cut across its long side into parts, which lie side
 * by side. Its Gram matrix is then the sum of theirs.
 */
@SuppressWarnings("NullAway.Init") // Fields stand in for closures, as a step may not allocate.
final class Packing {
  private final Site site;
  private final Site.Task copies = (from, to, local, tiles) -> copy(from, to);

  private int rows;
  private int columns;
  private int parts;

  // Of the call under way.
  private Memory flat;
  private Memory packed;
  private boolean packs;

  Packing(Site site) {
    this.site = site;
  }

  void setShape(int rows, int columns) {
    this.rows = rows;
    this.columns = columns;
    parts = Math.max(1, Math.min(SIDE / shortSide(), Patches.across(Math.max(rows, columns))));
  }

  boolean isTall() {
    return rows > columns;
  }

  int shortSide() {
    return Math.min(rows, columns);
  }

  int parts() {
    return parts;
  }

  int shortPatches() {
    return Patches.across(shortSide());
  }

  int longPatches() {
    return (Patches.across(Math.max(rows, columns)) + parts - 1) / parts;
  }

  /** With the padding. */
  int length() {
    return LENGTH * shortPatches() * longPatches();
  }

  void pack(Memory flat, Memory packed) {
    share(flat, packed, true);
  }

  void unpack(Memory packed, Memory flat) {
    share(flat, packed, false);
  }

  private void share(Memory flat, Memory packed, boolean packs) {
    this.flat = flat;
    this.packed = packed;
    this.packs = packs;
    site.share(longPatches(), 2L * length(), copies);
  }

  private void copy(int from, int to) {
    for (int along = from; along < to; along++) {
      for (int across = 0; across < shortPatches(); across++) {
        int at =
            isTall()
                ? Patches.at(along, across, longPatches())
                : Patches.at(across, along, shortPatches());
        if (packs) {
          packed.clear(at, LENGTH);
        }
        if (isTall()) {
          copyTall(SIDE * along, SIDE * across, at);
        } else {
          copyWide(SIDE * across, SIDE * along * parts, at);
        }
      }
    }
  }

  /** Each row of the patch holds {@link #parts} rows of the matrix. */
  private void copyTall(int top, int left, int at) {
    int width = Math.min(SIDE, parts * columns - left);
    for (int row = 0; row < SIDE; row++) {
      int flatAt = (top + row) * parts * columns + left;
      copyRow(flatAt, at + row * SIDE, Math.min(width, rows * columns - flatAt));
    }
  }

  /** The patch holds {@link #parts} pieces of 32 columns, one below the other. */
  private void copyWide(int top, int left, int at) {
    for (int column = left; column < left + parts * SIDE; column += SIDE) {
      for (int row = top; row < Math.min(top + SIDE, rows); row++, at += SIDE) {
        copyRow(row * columns + column, at, Math.min(SIDE, columns - column));
      }
    }
  }

  private void copyRow(int flatAt, int packedAt, int count) {
    if (count > 0 && packs) {
      ElementType.copy(flat.base, flatAt, packed.base, packedAt, count);
    } else if (count > 0) {
      ElementType.copy(packed.base, packedAt, flat.base, flatAt, count);
    }
  }
}
