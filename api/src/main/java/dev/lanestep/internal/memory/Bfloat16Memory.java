package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Bfloat16;
import dev.lanestep.kernel.Form;
import java.util.Arrays;

/** State in {@link Bfloat16}, which is read and written as floats. */
final class Bfloat16Memory extends Memory {
  private final int[] words;
  private final long seed;
  private final int pairedShift;

  private Bfloat16Memory(int kind, int[] words, int pairedShift, long seed, int length) {
    super(kind, words, 0, ElementType.FLOAT, length);
    this.words = words;
    this.seed = seed;
    this.pairedShift = pairedShift;
  }

  /** One array or two. Rounding depends on the name, so the order of parameters is free. */
  static Memory[] allocate(String parameter, int count, int length) {
    long seed = parameter.chars().asLongStream().reduce(0, (hash, c) -> mix(hash + c + 1));
    int[] words = new int[count == 1 ? Bfloat16.foldedWords(length) : length];
    Memory[] arrays = new Memory[count];
    Arrays.setAll(
        arrays,
        i ->
            new Bfloat16Memory(
                count == 1 ? Form.FOLDED : Form.PAIRED, words, 16 * i, seed, length));
    return arrays;
  }

  @Override
  public int noiseKey(long step) {
    return (int) mix(seed + step);
  }

  @Override
  public void read(int at, int count, Object tile) {
    float[] values = (float[]) tile;
    for (int done = 0, end; done < count; done = end) {
      end = done + inOneHalf(at + done, count - done);
      int offset = word(at + done) - done;
      int shift = shift(at + done);
      for (int i = done; i < end; i++) {
        values[i] = Bfloat16.widen(words[offset + i], shift);
      }
    }
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    float[] values = (float[]) tile;
    int noise = noiseKey(step) + at * Bfloat16.NOISE_STRIDE;
    for (int done = 0, end; done < count; done = end) {
      end = done + inOneHalf(at + done, count - done);
      int offset = word(at + done) - done;
      int shift = shift(at + done);
      for (int i = done; i < end; i++, noise += Bfloat16.NOISE_STRIDE) {
        words[offset + i] = Bfloat16.narrow(words[offset + i], shift, values[i], noise);
      }
    }
  }

  @Override
  double stored(int at) {
    return Bfloat16.widen(words[word(at)], shift(at));
  }

  private int word(int at) {
    return kind == Form.PAIRED ? at : Bfloat16.foldedWord(at);
  }

  private int shift(int at) {
    return kind == Form.PAIRED ? pairedShift : Bfloat16.foldedShift(at);
  }

  private int inOneHalf(int at, int count) {
    return kind == Form.PAIRED ? count : Math.min(count, Bfloat16.untilFold(at));
  }

  /** The SplitMix64 finalizer: each bit of the input flips half the bits of the output. */
  static long mix(long x) {
    x = (x ^ (x >>> 30)) * 0xBF58476D1CE4E5B9L;
    x = (x ^ (x >>> 27)) * 0x94D049BB133111EBL;
    return x ^ (x >>> 31);
  }
}
