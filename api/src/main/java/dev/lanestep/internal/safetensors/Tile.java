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
  private final ShortBuffer bf16 = view.asShortBuffer();

  /** One element of a floating-point type. */
  public double get(Dtype dtype, int index) {
    return dtype == Dtype.F64 ? doubles[index] : floats[index];
  }

  /** Fills the start of the type's array with the next elements of a file. */
  public void read(InputStream in, Dtype dtype, int count) throws IOException {
    if (in.readNBytes(bytes, 0, count * dtype.bytes) < count * dtype.bytes) {
      throw FileInput.endedEarly();
    }
    if (dtype == Dtype.F64) {
      f64.get(0, doubles, 0, count);
    } else if (dtype == Dtype.F32) {
      f32.get(0, floats, 0, count);
    } else if (dtype == Dtype.I32) {
      i32.get(0, ints, 0, count);
    } else {
      for (int i = 0; i < count; i++) {
        floats[i] = Float.intBitsToFloat(bf16.get(i) << Short.SIZE);
      }
    }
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
        bf16.put(i, (short) (Float.floatToRawIntBits(floats[i]) >>> Short.SIZE));
      }
    }
    out.write(bytes, 0, count * dtype.bytes);
  }
}
