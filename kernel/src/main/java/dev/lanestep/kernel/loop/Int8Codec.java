package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.Int8.COLUMNS;
import static dev.lanestep.kernel.Int8.KEY;
import static dev.lanestep.kernel.Int8.NOISE;
import static dev.lanestep.kernel.Int8.PACKED_SHEET;
import static dev.lanestep.kernel.Int8.SHEET;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.Lanes.Ints.SPECIES;
import static jdk.incubator.vector.IntVector.broadcast;
import static jdk.incubator.vector.IntVector.fromArray;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;

import dev.lanestep.kernel.Bfloat16;
import jdk.incubator.vector.IntVector;

/**
 * Packs words into the sheets of {@link dev.lanestep.kernel.Int8}, and unpacks them. Both start at
 * a sheet, and round the length up to two rows. {@code signs} has the top bit of each signed half.
 */
final class Int8Codec {
  /** A number times this is that number in each half. */
  private static final int EACH = 0x00010001;

  private static final int MAGNITUDES = 0x7FFF * EACH;
  private static final int NANS = 0x7FC0 * EACH;
  private static final int LOW_BYTES = 0xFF * EACH;

  private Int8Codec() {}

  static void unpack(int[] packed, int packedAt, int[] words, int at, int length, int signs) {
    int levels = LOW_BYTES ^ (signs >>> 8);
    for (int done = 0; done < length; done += SHEET, packedAt += PACKED_SHEET) {
      int end = (Math.min(SHEET, length - done) + 1) / 2; // Of the bytes, in ints.
      for (int column = 0; column < COLUMNS; column += LANES) {
        IntVector one = broadcast(SPECIES, EACH);
        IntVector scale = fromArray(SPECIES, packed, packedAt + column);
        IntVector rest = scale.and(scale.sub(EACH));
        IntVector spacing = scale.sub(rest);
        IntVector base = rest.lanewise(LSHR, 1);
        int from = packedAt + COLUMNS + column;
        int to = at + done + column;
        for (int i = 0; i < end; i += COLUMNS) {
          IntVector bytes = fromArray(SPECIES, packed, from + i);
          IntVector upper = bytes.lanewise(LSHR, 8).and(levels);
          IntVector lower = bytes.and(levels);
          Halves.mul(upper, spacing)
              .add(Halves.mul(Halves.min(upper, one), base))
              .or(bytes.and(signs))
              .intoArray(words, to + 2 * i);
          Halves.mul(lower, spacing)
              .add(Halves.mul(Halves.min(lower, one), base))
              .or(bytes.lanewise(LSHL, 8).and(signs))
              .intoArray(words, to + 2 * i + COLUMNS);
        }
      }
    }
  }

  /**
   * Rounds as {@link Bfloat16} does, to a grid that has every power of two, and so without bias.
   * What is too small even for the widest spacing becomes 0 if it has a sign, and otherwise the
   * smallest value above 0: a mean over the root of a square can then only shrink.
   */
  static void pack(int[] packed, int packedAt, int[] words, int at, int length, int signs) {
    int levels = LOW_BYTES ^ (signs >>> 8);
    int unsigned = ~((signs >>> 15) * 0xFFFF);
    for (int done = 0; done < length; done += SHEET, packedAt += PACKED_SHEET) {
      int end = (Math.min(SHEET, length - done) + 1) / 2; // Of the bytes, in ints.
      int key = words[KEY] + done * Bfloat16.NOISE_STRIDE;
      for (int column = 0; column < COLUMNS; column += LANES) {
        int from = at + done + column;
        int to = packedAt + COLUMNS + column;
        IntVector largest = broadcast(SPECIES, 0);
        IntVector smallest = broadcast(SPECIES, NANS);
        for (int i = 0; i < end; i += COLUMNS) {
          IntVector upper = fromArray(SPECIES, words, from + 2 * i).and(MAGNITUDES);
          IntVector lower = fromArray(SPECIES, words, from + 2 * i + COLUMNS).and(MAGNITUDES);
          largest = Halves.max(largest, Halves.max(upper, lower));
          // Less one, which wraps zeros around, as they need no room.
          upper = upper.add(MAGNITUDES).and(MAGNITUDES);
          lower = lower.add(MAGNITUDES).and(MAGNITUDES);
          smallest = Halves.min(smallest, Halves.min(upper, lower));
        }
        largest = Halves.min(largest, broadcast(SPECIES, NANS));
        smallest = Halves.min(smallest.add(EACH), largest);

        // Each spacing that is too fine doubles it. Rounding never widens a block past its grid, so
        // packing what was unpacked changes no value.
        IntVector spacing = broadcast(SPECIES, EACH);
        IntVector toHighByte = broadcast(SPECIES, 256 * EACH);
        for (int shift = 0; shift < 5; shift++) {
          int below = (EACH << shift) - EACH;
          IntVector span = largest.add(below).and(~below).sub(smallest);
          int room = (levels - EACH) << shift;
          IntVector tooFine = span.add(MAGNITUDES - room).lanewise(LSHR, 15).and(EACH);
          spacing = spacing.add(tooFine.lanewise(LSHL, shift));
          toHighByte = toHighByte.sub(tooFine.lanewise(LSHL, 7 - shift));
        }
        IntVector top = largest.add(spacing).sub(EACH);
        top = top.sub(top.and(spacing.sub(EACH)));
        IntVector reach = Halves.mul(spacing, broadcast(SPECIES, levels));
        IntVector base = Halves.max(top, reach).sub(reach);
        IntVector floor = base.add(spacing.and(unsigned));
        base.add(base).add(spacing).intoArray(packed, packedAt + column);

        for (int i = 0; i < end; i += COLUMNS) {
          IntVector noise = fromArray(SPECIES, NOISE, column + i).add(key);
          IntVector first = fromArray(SPECIES, words, from + 2 * i);
          IntVector second = fromArray(SPECIES, words, from + 2 * i + COLUMNS);
          IntVector upper = first.and(MAGNITUDES);
          IntVector lower = second.and(MAGNITUDES);
          // The minimum keeps a zero at 0.
          upper = Halves.mul(Halves.min(Halves.max(upper, floor).sub(base), upper), toHighByte);
          lower = Halves.mul(Halves.min(Halves.max(lower, floor).sub(base), lower), toHighByte);
          upper = upper.add(noise.lanewise(LSHR, 8).and(LOW_BYTES)).or(first.and(signs));
          lower = lower.add(noise.and(LOW_BYTES)).or(second.and(signs));
          upper
              .and(~LOW_BYTES)
              .or(lower.lanewise(LSHR, 8).and(LOW_BYTES))
              .intoArray(packed, to + i);
        }
      }
    }
  }
}
