package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Bfloat16;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Int8;
import dev.lanestep.kernel.derived.Int8CodecStep;

/**
 * State in {@link Int8}. A write may round the other values in its sheets again, so threads divide
 * it only between chunks.
 */
final class Int8Memory extends Memory {
  /** For writes outside a step, which are rare, and may not allocate. */
  private static final Int8Window SHARED = new Int8Window(Int8Window.WORDS);

  final int[] packed;
  final Int8CodecStep packing;
  final Int8CodecStep unpacking;
  final long seed;

  /** 0 or 1: which of a pair this is. */
  final int place;

  private final boolean signed;

  private Int8Memory(int[] packed, boolean[] signed, int place, long seed, int length) {
    super(
        signed.length == 1 ? Form.FOLDED_INT8 : Form.PAIRED_INT8,
        packed,
        0,
        ElementType.FLOAT,
        length);
    int signs = (signed[0] ? 0x80000000 : 0) | (signed[signed.length - 1] ? 0x8000 : 0);
    this.packed = packed;
    this.packing = new Int8CodecStep(true, signs);
    this.unpacking = new Int8CodecStep(false, signs);
    this.seed = seed;
    this.place = place;
    this.signed = signed[place];
  }

  /** One array or two. */
  static Memory[] allocate(long seed, boolean[] signed, int length) {
    int words = signed.length == 1 ? Bfloat16.foldedWords(length) : length;
    int[] packed = new int[Int8.packedLength(words)];
    Memory[] arrays = new Memory[signed.length];
    for (int place = 0; place < arrays.length; place++) {
      arrays[place] = new Int8Memory(packed, signed, place, seed, length);
    }
    return arrays;
  }

  boolean isFolded() {
    return kind == Form.FOLDED_INT8;
  }

  @Override
  public void read(int at, int count, Object tile) {
    float[] values = (float[]) tile;
    for (int i = 0; i < count; i++) {
      values[i] = value(at + i);
    }
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    synchronized (SHARED) {
      for (int done = 0, n; done < count; done += n) {
        n = SHARED.open(this, at + done, count - done, Int8Window.SCALAR);
        SHARED.view(this).pack((float[]) tile, done, at + done, n, step, null);
        SHARED.close(this, step, Int8Window.SCALAR);
      }
    }
  }

  @Override
  double stored(int at) {
    return value(at);
  }

  private float value(int at) {
    return isFolded()
        ? Int8.value(packed, Bfloat16.foldedWord(at), Bfloat16.foldedShift(at), signed)
        : Int8.value(packed, at, 16 * place, signed);
  }
}
