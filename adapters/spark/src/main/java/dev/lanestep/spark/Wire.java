package dev.lanestep.spark;

import dev.lanestep.Gradients;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;

/**
 * Vectors as bytes, which any of Spark's serializers copies as they are. A vector that is mostly
 * zeros, as the gradient of a few sparse examples is, travels as indices and values.
 */
final class Wire {
  /** The most that fit in an array of bytes, in round figures. */
  static final int MAX_DIMENSIONS = 250_000_000;

  private static final int DENSE = -1;
  private static final int ENTRY_BYTES = Integer.BYTES + Double.BYTES;
  private static final int BUFFER_LENGTH = 2048;

  private Wire() {}

  static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Encodes a vector after {@code headerBytes} that are left for the caller to fill. */
  static byte[] encode(double[] vector, int headerBytes) {
    int entries = countEntries(vector);
    int bodyBytes = entries == DENSE ? vector.length * Double.BYTES : entries * ENTRY_BYTES;
    byte[] bytes = new byte[headerBytes + Integer.BYTES + bodyBytes];
    ByteBuffer out = wrap(bytes).position(headerBytes).putInt(entries);
    if (entries == DENSE) {
      out.asDoubleBuffer().put(vector);
    } else {
      for (int i = 0; out.hasRemaining(); i++) {
        if (isEntry(vector[i])) {
          out.putInt(i).putDouble(vector[i]);
        }
      }
    }
    return bytes;
  }

  /** The vector at the buffer's position, bit for bit. */
  static double[] decode(ByteBuffer in, int dimensions) {
    double[] vector = new double[dimensions];
    if (in.getInt() == DENSE) {
      in.asDoubleBuffer().get(vector);
    } else {
      while (in.hasRemaining()) {
        vector[in.getInt()] = in.getDouble();
      }
    }
    return vector;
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
        int index = in.getInt();
        sum[index] += scale * in.getDouble();
      }
    }
  }

  /** Gives up past a quarter, beyond which scattered entries cost more time than they save. */
  private static int countEntries(double[] vector) {
    int entries = 0;
    for (int i = 0; i < vector.length; i++) {
      if (isEntry(vector[i]) && ++entries > vector.length / 4) {
        return DENSE;
      }
    }
    return entries;
  }

  private static boolean isEntry(double value) {
    return Double.doubleToRawLongBits(value) != 0;
  }
}
