package dev.lanestep.kernel;

import static dev.lanestep.kernel.Int8.HEAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.kernel.derived.Int8CodecStep;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Packing and unpacking, on bfloat16 bits. Unless a test says so, the high halves are signed. */
class Int8Test {
  private static final int SIGNS = 0x80000000;
  private static final int ONE = 0x3F80;
  private static final int BINADE = 128;
  private static final int[] LENGTHS = {1, 16, 17, 32, 33, 511, 512, 513, 1024};
  private static final Kernel SCALAR = new Int8CodecStep(true, 0).scalar(0);

  private final SplittableRandom random = new SplittableRandom(8);

  @ParameterizedTest
  @ValueSource(ints = {0, 0x80000000, 0x00008000, 0x80008000})
  void unpackingFollowsTheDefinitionAndPackingAgainChangesNothing(int signs) throws Throwable {
    for (int spread = 1; spread < 0x7F00; spread += spread / 8 + 1) {
      for (int length : LENGTHS) {
        int[] packed = pack(SCALAR, words(length, spread), length, signs);
        int[] words = unpack(SCALAR, packed, length, signs);
        for (int i = HEAD; i < HEAD + length; i++) {
          for (int shift = 0; shift <= 16; shift += 16) {
            assertEquals(
                Int8.value(packed, i, shift, signs << shift < 0), Bfloat16.widen(words[i], shift));
          }
        }
        int[] again = unpack(SCALAR, pack(SCALAR, rekeyed(words), length, signs), length, signs);
        assertThat(again).isEqualTo(words);
      }
    }
  }

  /** Each byte of noise takes nearly all of its 256 values, but for carries from the byte below. */
  @ParameterizedTest
  @CsvSource({"100, 1", "200, 2", "400, 4", "900, 8", "1900, 16", "3900, 32"})
  void roundingIsUnbiasedAndAsFineAsTheBlockAllows(int spread, int spacing) throws Throwable {
    int[] words = new int[HEAD + Int8.SHEET];
    Arrays.setAll(
        words, i -> (ONE + random.nextInt(spread)) << 16 | (ONE + random.nextInt(2 * spread)));
    double[][] means = new double[2][words.length];
    for (int noise = 0; noise < 256; noise++) {

      words[Int8.KEY] = noise * 0x01010101;
      int[] read = unpack(SCALAR, pack(SCALAR, words, Int8.SHEET, SIGNS), Int8.SHEET, SIGNS);
      for (int i = HEAD; i < words.length; i++) {
        for (int half = 0; half < 2; half++) {
          int error = half(read[i], half) - half(words[i], half);
          means[half][i] += error / 256.0;
          assertEquals(0, error / spacing);
        }
      }
    }
    for (double[] mean : means) {
      assertThat(mean).containsExactly(new double[words.length], within(spacing / 100.0));
    }
  }

  @Test
  void farBelowAnOutlierAMeanBecomesZeroButASquareDoesNot() throws Throwable {
    int[] words = new int[HEAD + Int8.SHEET];
    words[HEAD] = (ONE + 80 * BINADE) * 0x10001;
    words[HEAD + 16] = ONE * 0x10001;
    words[HEAD + 17] = ONE * 0x10001;
    int[] packed = pack(SCALAR, words, Int8.SHEET, SIGNS);
    assertEquals(0x1p80f, Int8.value(packed, HEAD, 0, true));
    assertEquals(0x1p80f, Int8.value(packed, HEAD, 16, false));
    assertEquals(0f, Int8.value(packed, HEAD + 16, 0, true));
    assertEquals(0x1.8p16f, Int8.value(packed, HEAD + 16, 16, false));
    assertEquals(1f, Int8.value(packed, HEAD + 17, 16, false), "in another block");
    assertEquals(0f, Int8.value(packed, HEAD + 32, 16, false), "a true zero");
  }

  @Tag("slow")
  @Test
  void theVectorKernelCompilesAndGivesTheSameBitsForAnyInput() throws Throwable {
    assumeTrue(Source.HAS_VECTOR_API, "the Vector API is not loaded");
    Kernel vector = new Int8CodecStep(true, 0).vector(0);
    compile(vector);
    for (int signs : new int[] {0, 0x80000000, 0x00008000, 0x80008000}) {
      for (int spread = 1; spread <= 0x8000; spread *= 2) {
        for (int length : LENGTHS) {
          int[] words = words(length, spread);
          int[] packed = pack(SCALAR, words, length, signs);
          assertThat(pack(vector, words, length, signs)).isEqualTo(packed);
          assertThat(unpack(vector, packed, length, signs))
              .isEqualTo(unpack(SCALAR, packed, length, signs));
        }
      }
    }
  }

  private void compile(Kernel vector) throws Throwable {
    Step[] steps = {new Int8CodecStep(true, SIGNS), new Int8CodecStep(false, SIGNS)};
    int[] words = words(1024, 1000);
    int[] packed = new int[words.length];
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    long garbage;
    do {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int length : LENGTHS) {
        for (Step step : steps) {
          run(vector, step, packed, words, length);
        }
      }
      garbage = threads.getCurrentThreadAllocatedBytes() - before;
    } while (garbage > 0 && System.nanoTime() < deadline);
    assertThat(garbage).as("bytes allocated").isZero();
  }

  /** Magnitudes within a spread anywhere in the range, of either sign, and some zeros. */
  private int[] words(int length, int spread) {
    int least = random.nextInt(Math.max(1, 0x7F00 - spread));
    int[] words = new int[HEAD + length + 32];
    for (int i = 0; i < 2 * (HEAD + length); i++) {
      int magnitude = random.nextInt(8) == 0 ? 0 : least + random.nextInt(spread);
      words[i / 2] = words[i / 2] << 16 | random.nextInt(2) << 15 | magnitude;
    }
    return words;
  }

  private int[] rekeyed(int[] words) {
    int[] copy = words.clone();
    copy[Int8.KEY] = random.nextInt();
    return copy;
  }

  private static int half(int word, int half) {
    return (word << (16 * half)) >>> 16;
  }

  private static int[] pack(Kernel kernel, int[] words, int length, int signs) throws Throwable {
    int[] packed = new int[Int8.packedLength(HEAD + length)];
    run(kernel, new Int8CodecStep(true, signs), packed, words, length);
    return packed;
  }

  private static int[] unpack(Kernel kernel, int[] packed, int length, int signs) throws Throwable {
    int[] words = new int[HEAD + ((length + 31) & -32)];
    run(kernel, new Int8CodecStep(false, signs), packed, words, length);
    return words;
  }

  private static void run(Kernel kernel, Step step, int[] packed, int[] words, int length)
      throws Throwable {
    kernel.run(step, Adjustments.NONE, packed, HEAD, words, HEAD, Memory.NONE, 0, length);
  }
}
