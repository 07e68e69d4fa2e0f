package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Bfloat16;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.stream.IntStream;

/**
 * Turns floats into their bits and back by copying, as C2 on JDK 17 vectorizes no loop that does so
 * an element at a time.
 */
final class BitTiles {
  /** The noise of each index in a tile, less that of the first. */
  static final int[] NOISE =
      IntStream.range(0, Tiles.LENGTH).map(i -> i * Bfloat16.NOISE_STRIDE).toArray();

  final int[] bits = new int[Tiles.LENGTH];
  final int[] words = new int[Tiles.LENGTH];

  private final ByteBuffer bytes =
      ByteBuffer.allocate(Integer.BYTES * Tiles.LENGTH).order(ByteOrder.nativeOrder());
  private final IntBuffer asInts = bytes.asIntBuffer();
  private final FloatBuffer asFloats = bytes.asFloatBuffer();

  void toFloats(float[] values, int at, int count) {
    asInts.put(0, bits, 0, count);
    asFloats.get(0, values, at, count);
  }

  void fromFloats(float[] values, int at, int count) {
    asFloats.put(0, values, at, count);
    asInts.get(0, bits, 0, count);
  }
}
