package dev.lanestep.internal.safetensors;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ShortBuffer;

/**
 * The arrays through which a tensor streams to or from a file. Using a tile allocates nothing. BF16
 * is held as floats whose low 16 bits are zero.
 */
public final class Tile {
  /** Few enough elements to stay in cache from the system call to the last copy. */
  public static final int LENGTH = 1 << 14;

  public final float[] floats = new float[LENGTH];
  public final double[] doubles = new double[LENGTH];
  public final int[] ints = new int[LENGTH];

  private final byte[] bytes = new byte[LENGTH * Double.BYTES];
  private final ByteBuffer view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  private final DoubleBuffer f64 = view.asDoubleBuffer();
  private final FloatBuffer f32 = view.asFloatBuffer();
  private final IntBuffer i32 = view.asIntBuffer();
  private final ShortBuffer shorts = view.asShortBuffer();

  /** One element of a floating-point type. */
  public double get(Dtype dtype, int index) {
    return dtype == Dtype.F64 ? doubles[index] : floats[index];
  }

  /** Fills the start of the type's array with the next elements of a file. */
  public void read(InputStream in, Dtype dtype, int count) throws IOException {
    if (dtype == Dtype.I32) {
      fill(in, dtype, count);
      i32.get(0, ints, 0, count);
    } else {
      read(in, dtype, count, dtype == Dtype.F64 ? doubles : floats, 0);
    }
  }

  /** Reads floating-point elements of any type into a {@code float[]} or a {@code double[]}. */
  public void read(InputStream in, Dtype dtype, int count, Object array, int offset)
      throws IOException {
    fill(in, dtype, count);
    if (array instanceof float[] narrow) {
      toFloats(dtype, count, narrow, offset);
    } else if (dtype == Dtype.F64) {
      f64.get(0, (double[]) array, offset, count);
    } else {
      toFloats(dtype, count, floats, 0);
      double[] wide = (double[]) array;
      for (int i = 0; i < count; i++) {
        wide[offset + i] = floats[i];
      }
    }
  }

  private void fill(InputStream in, Dtype dtype, int count) throws IOException {
    if (in.readNBytes(bytes, 0, count * dtype.bytes) < count * dtype.bytes) {
      throw FileInput.endedEarly();
    }
  }

  private void toFloats(Dtype dtype, int count, float[] array, int offset) {
    if (dtype == Dtype.F32) {
      f32.get(0, array, offset, count);
    } else if (dtype == Dtype.BF16) {
      widenBfloat16(count, array, offset);
    } else if (dtype == Dtype.F16) {
      for (int i = 0; i < count; i++) {
        array[offset + i] = widenHalf(shorts.get(i));
      }
    } else {
      for (int i = 0; i < count; i++) {
        array[offset + i] = (float) f64.get(i);
      }
    }
  }

  /** Two at a time, as JDK 17 does not vectorize this. */
  private void widenBfloat16(int count, float[] array, int offset) {
    for (int i = 0; i < count / 2; i++) {
      int pair = view.getInt(Integer.BYTES * i);
      array[offset + 2 * i] = Float.intBitsToFloat(pair << Short.SIZE);
      array[offset + 2 * i + 1] = Float.intBitsToFloat(pair & 0xFFFF0000);
    }
    if (count % 2 == 1) {
      array[offset + count - 1] = Float.intBitsToFloat(shorts.get(count - 1) << Short.SIZE);
    }
  }

  /** IEEE half precision has a sign, 5 bits of exponent with a bias of 15, and 10 of fraction. */
  private static float widenHalf(short half) {
    int magnitude = half & 0x7FFF;
    int bits;
    if (magnitude < 0x0400) { // Zero or subnormal.
      bits = Float.floatToRawIntBits(magnitude * 0x1p-24f);
    } else if (magnitude < 0x7C00) {
      bits = (magnitude << 13) + ((127 - 15) << 23);
    } else { // Infinite or NaN.
      bits = (magnitude << 13) | 0x7F800000;
    }
    return Float.intBitsToFloat(bits | (half & Integer.MIN_VALUE));
  }

  void write(OutputStream out, Dtype dtype, int count) throws IOException {
    if (dtype == Dtype.F64) {
      f64.put(0, doubles, 0, count);
    } else if (dtype == Dtype.F32) {
      f32.put(0, floats, 0, count);
    } else if (dtype == Dtype.I32) {
      i32.put(0, ints, 0, count);
    } else {
      for (int i = 0; i < count; i++) {
        shorts.put(i, (short) (Float.floatToRawIntBits(floats[i]) >>> Short.SIZE));
      }
    }
    out.write(bytes, 0, count * dtype.bytes);
  }
}
