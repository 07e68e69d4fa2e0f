package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.nio.ByteBuffer;

/** The safetensors element types in use, widest first, and how each meets a Java array. */
enum Dtype {
  F64(8),
  F32(4),
  I32(4),
  /** Held in a {@code float[]} whose values have nothing in their low halves. */
  BF16(2),
  U8(1);

  final int bytes;

  Dtype(int bytes) {
    this.bytes = bytes;
  }

  static Dtype of(ElementType<?> type) {
    return type == ElementType.FLOAT ? F32 : F64;
  }

  /** Copies elements to the buffer's position, without moving it. */
  void put(ByteBuffer buffer, Object array, int offset, int length) {
    switch (this) {
      case F64 -> buffer.asDoubleBuffer().put((double[]) array, offset, length);
      case F32 -> buffer.asFloatBuffer().put((float[]) array, offset, length);
      case I32 -> buffer.asIntBuffer().put((int[]) array, offset, length);
      case BF16 -> putHighHalves(buffer, (float[]) array, offset, length);
      case U8 -> buffer.put(buffer.position(), (byte[]) array, offset, length);
    }
  }

  /** Copies elements from the buffer's position, without moving it. */
  void get(ByteBuffer buffer, Object array, int offset, int length) {
    switch (this) {
      case F64 -> buffer.asDoubleBuffer().get((double[]) array, offset, length);
      case F32 -> buffer.asFloatBuffer().get((float[]) array, offset, length);
      case I32 -> buffer.asIntBuffer().get((int[]) array, offset, length);
      case BF16 -> getHighHalves(buffer, (float[]) array, offset, length);
      case U8 -> buffer.get(buffer.position(), (byte[]) array, offset, length);
    }
  }

  private static void putHighHalves(ByteBuffer buffer, float[] values, int offset, int length) {
    int at = buffer.position();
    for (int i = 0; i < length; i++) {
      buffer.putShort(at + 2 * i, (short) (Float.floatToRawIntBits(values[offset + i]) >>> 16));
    }
  }

  private static void getHighHalves(ByteBuffer buffer, float[] values, int offset, int length) {
    int at = buffer.position();
    for (int i = 0; i < length; i++) {
      values[offset + i] = Float.intBitsToFloat(buffer.getShort(at + 2 * i) << 16);
    }
  }
}
