package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Bfloat16;
import dev.lanestep.kernel.Form;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** State in {@link Bfloat16}, which is read and written as floats. */
final class Bfloat16Memory extends Memory {
  /** Below this, converting an element at a time is faster than copying. */
  private static final int SHORT = 48;

  private final int[] words;
  private final int pairedShift;
  private long seed;

  private Bfloat16Memory(int kind, int[] words, int pairedShift, long seed, int length) {
    super(kind, words, 0, ElementType.FLOAT, length);
    this.words = words;
    this.seed = seed;
    this.pairedShift = pairedShift;
  }

  /** One array or two. */
  static Memory[] allocate(long seed, int count, int length) {
    int[] words = new int[count == 1 ? Bfloat16.foldedWords(length) : length];
    Memory[] arrays = new Memory[count];
    Arrays.setAll(
        arrays,
        i ->
            new Bfloat16Memory(
                count == 1 ? Form.FOLDED : Form.PAIRED, words, 16 * i, seed, length));
    return arrays;
  }

  /** The first and the second of a pair, and a single array, all on these words. */
  static Bfloat16Memory[] views(int[] words) {
    return new Bfloat16Memory[] {
      new Bfloat16Memory(Form.PAIRED, words, 0, 0, words.length),
      new Bfloat16Memory(Form.PAIRED, words, 16, 0, words.length),
      new Bfloat16Memory(Form.FOLDED, words, 0, 0, words.length)
    };
  }

  /** Makes a view stand for some state, whose word 0 would be at this index. */
  void moveTo(long ofState, int firstWord) {
    seed = ofState;
    start = firstWord;
  }

  @Override
  public int noiseKey(long step) {
    return (int) mix(seed + step);
  }

  @Override
  public void read(int at, int count, Object tile) {
    unpack(at, count, (float[]) tile, null);
  }

  @Override
  public void read(int at, int count, Object tile, Tiles scratch) {
    unpack(at, count, (float[]) tile, count < SHORT ? null : scratch.bits);
  }

  private void unpack(int at, int count, float[] values, @Nullable BitTiles scratch) {
    for (int done = 0, n; done < count; done += n) {
      n = inOneHalf(at + done, count - done);
      int first = word(at + done);
      int shift = shift(at + done);
      if (scratch == null) {
        for (int i = 0; i < n; i++) {
          values[done + i] = Bfloat16.widen(words[first + i], shift);
        }
      } else {
        System.arraycopy(words, first, scratch.bits, 0, n);
        widen(scratch.bits, shift, n);
        scratch.toFloats(values, done, n);
      }
    }
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    pack((float[]) tile, 0, at, count, step, null);
  }

  @Override
  public void write(Object tile, int at, int count, long step, Tiles scratch) {
    pack((float[]) tile, 0, at, count, step, count < SHORT ? null : scratch.bits);
  }

  void pack(float[] values, int from, int at, int count, long step, @Nullable BitTiles scratch) {
    for (int done = 0, n; done < count; done += n) {
      n = inOneHalf(at + done, count - done);
      int first = word(at + done);
      int shift = shift(at + done);
      int noise = noiseKey(step) + (at + done) * Bfloat16.NOISE_STRIDE;
      if (scratch == null) {
        for (int i = 0; i < n; i++, noise += Bfloat16.NOISE_STRIDE) {
          words[first + i] =
              Bfloat16.narrow(words[first + i], shift, values[from + done + i], noise);
        }
      } else {
        scratch.fromFloats(values, from + done, n);
        System.arraycopy(words, first, scratch.words, 0, n);
        narrow(scratch.words, shift, scratch.bits, noise, n);
        System.arraycopy(scratch.words, 0, words, first, n);
      }
    }
  }

  private static void widen(int[] bits, int shift, int count) {
    for (int i = 0; i < count; i++) {
      bits[i] = Bfloat16.widenBits(bits[i], shift);
    }
  }

  private static void narrow(int[] words, int shift, int[] bits, int noise, int count) {
    for (int i = 0; i < count; i++) {
      words[i] = Bfloat16.narrowBits(words[i], shift, bits[i], noise + BitTiles.NOISE[i]);
    }
  }

  @Override
  double stored(int at) {
    return Bfloat16.widen(words[word(at)], shift(at));
  }

  private int word(int at) {
    return start + (kind == Form.PAIRED ? at : Bfloat16.foldedWord(at));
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
