package dev.lanestep.reference;

import java.util.stream.IntStream;

/** What packing an array of bfloat16 state into 8 bits may do to it, by the documented layout. */
record Int8Blocks(boolean signed) {
  private static final int HEAD = 12;
  private static final int SHEET = 512;
  private static final int COLUMNS = 16;

  /** The widest spacing, in units of bfloat16's. */
  private static final int COARSEST = 32;

  /** Each block has the finest spacing that spans its values. */
  Interval[] round(Interval[] values) {
    return round(values, values, 1);
  }

  /**
   * For a table, whose blocks are rounded again for each row, while they hold any mixture of these
   * values and the others.
   */
  Interval[] roundAmong(Interval[] values, Interval[] others) {
    return round(values, others, COARSEST);
  }

  private Interval[] round(Interval[] values, Interval[] others, int finest) {
    Interval[] rounded = values.clone();
    for (int sheet = HEAD; sheet < values.length; sheet += SHEET) {
      int end = Math.min(sheet + SHEET, values.length);
      for (int first = sheet; first < sheet + COLUMNS; first++) {
        int[] block = IntStream.iterate(first, i -> i < end, i -> i + COLUMNS).toArray();
        int top = 0;
        int bottom = Integer.MAX_VALUE;
        for (int i : block) {
          double largest = Math.max(values[i].largest(), others[i].largest());
          // An overflow may be a NaN, and the others of a table are themselves still to be rounded.
          top = Math.max(top, rank(largest) + (finest > 1 || Double.isInfinite(largest) ? 128 : 1));
          bottom = largest == 0 ? bottom : Math.min(bottom, rank(values[i].smallest()));
        }
        int steps = signed ? 125 : 253;
        int spacing = finest;
        while (spacing < COARSEST && top - bottom > steps * spacing) {
          spacing *= 2;
        }
        double floor = ofRank(Math.max(0, top - steps * COARSEST));
        for (int i : block) {
          rounded[i] = round(values[i], spacing, floor);
        }
      }
    }
    return rounded;
  }

  private Interval round(Interval value, int spacing, double floor) {
    if (!value.isBounded() || value.largest() == 0) {
      return value;
    }
    Interval near =
        value.precision().between(-above(-value.low(), spacing), above(value.high(), spacing));
    if (signed) {
      return near.flushedBelow(floor);
    }
    return value.precision().between(near.low(), Math.max(near.high(), floor));
  }

  /** The next point of the grid, from a bfloat16. */
  private static double above(double value, int spacing) {
    int rank = rank(Math.abs(value));
    return value > 0 ? ofRank((rank + spacing - 1) & -spacing) : -ofRank(rank & -spacing);
  }

  /** How many bfloat16 values lie between 0 and a magnitude. */
  private static int rank(double magnitude) {
    return Float.floatToIntBits((float) magnitude) >>> 16;
  }

  private static double ofRank(int rank) {
    return Float.intBitsToFloat(rank << 16);
  }
}
