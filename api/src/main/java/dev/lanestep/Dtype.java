package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.nio.ByteBuffer;

/** The safetensors element types in use, widest first, and how each meets a Java array. */
enum Dtype {
  F64(8),
  F32(4),
  I32(4),
  /** Held as its bits, in a {@code short[]}. */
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
      case BF16 -> buffer.asShortBuffer().put((short[]) array, offset, length);
      case U8 -> buffer.put(buffer.position(), (byte[]) array, offset, length);
    }
  }

  /** Copies elements from the buffer's position, without moving it. */
  void get(ByteBuffer buffer, Object array, int offset, int length) {
    switch (this) {
      case F64 -> buffer.asDoubleBuffer().get((double[]) array, offset, length);
      case F32 -> buffer.asFloatBuffer().get((float[]) array, offset, length);
      case I32 -> buffer.asIntBuffer().get((int[]) array, offset, length);
      case BF16 -> buffer.asShortBuffer().get((short[]) array, offset, length);
      case U8 -> buffer.get(buffer.position(), (byte[]) array, offset, length);
    }
  }
}
