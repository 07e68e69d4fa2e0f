package dev.lanestep.spark;

import dev.lanestep.Gradients;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.util.Arrays;

/**
 * Vectors as bytes, which any of Spark's serializers copies as they are. Spark copies them several
 * times, so a vector with many zeros travels without them: each block that has any other entries is
 * its start, a mask of their places, and their values.
 */
final class Wire {
  /** The most that fit in an array of bytes, in round figures. */
  static final int MAX_DIMENSIONS = 250_000_000;

  private static final int DENSE = -1;
  private static final int BLOCK = Integer.SIZE;
  private static final int BUFFER_LENGTH = 2048;

  private Wire() {}

  static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Encodes a vector after {@code headerBytes} that are left for the caller to fill. */
  static byte[] encode(double[] vector, int headerBytes) {
    int[] masks = new int[(vector.length + BLOCK - 1) / BLOCK];
    int words = findEntries(vector, masks);
    int bodyBytes = (words == DENSE ? vector.length : words) * Double.BYTES;
    byte[] bytes = new byte[headerBytes + Integer.BYTES + bodyBytes];
    ByteBuffer out = wrap(bytes).position(headerBytes).putInt(words);
    if (words == DENSE) {
      out.asDoubleBuffer().put(vector);
    }
    for (int block = 0; words != DENSE && block < masks.length; block++) {
      if (masks[block] != 0) {
        out.putInt(block * BLOCK).putInt(masks[block]);
        for (int mask = masks[block]; mask != 0; mask &= mask - 1) {
          out.putDouble(vector[block * BLOCK + Integer.numberOfTrailingZeros(mask)]);
        }
      }
    }
    return bytes;
  }

  /** Overwrites a vector with the one at the buffer's position, bit for bit. */
  static void decode(ByteBuffer in, double[] vector) {
    if (in.getInt() == DENSE) {
      in.asDoubleBuffer().get(vector);
      return;
    }
    Arrays.fill(vector, 0);
    while (in.hasRemaining()) {
      for (int start = in.getInt(), mask = in.getInt(); mask != 0; mask &= mask - 1) {
        vector[start + Integer.numberOfTrailingZeros(mask)] = in.getDouble();
      }
    }
  }

  /** Adds {@code scale} times the vector at the buffer's position. */
  static void addScaled(double[] sum, ByteBuffer in, double scale) {
    if (in.getInt() == DENSE) {
      DoubleBuffer values = in.asDoubleBuffer();
      double[] buffer = new double[Math.min(BUFFER_LENGTH, sum.length)];
      for (int at = 0; at < sum.length; at += BUFFER_LENGTH) {
        int length = Math.min(BUFFER_LENGTH, sum.length - at);
        values.get(buffer, 0, length);
        Gradients.addScaled(sum, at, buffer, 0, length, scale);
      }
    } else {
      while (in.hasRemaining()) {
        for (int start = in.getInt(), mask = in.getInt(); mask != 0; mask &= mask - 1) {
          sum[start + Integer.numberOfTrailingZeros(mask)] += scale * in.getDouble();
        }
      }
    }
  }

  /** Fills in the masks, and counts words of 8 bytes. It gives up once they would save little. */
  private static int findEntries(double[] vector, int[] masks) {
    int words = 0;
    for (int block = 0; block < masks.length; block++) {
      int mask = 0;
      for (int i = Math.min(vector.length, (block + 1) * BLOCK) - 1; i >= block * BLOCK; i--) {
        long bits = Double.doubleToRawLongBits(vector[i]);
        mask = mask << 1 | (int) ((bits | -bits) >>> 63); // A branch would be unpredictable.
      }
      masks[block] = mask;
      words += mask == 0 ? 0 : 1 + Integer.bitCount(mask);
      if (words > vector.length / 4 * 3) {
        return DENSE;
      }
    }
    return words;
  }
}
