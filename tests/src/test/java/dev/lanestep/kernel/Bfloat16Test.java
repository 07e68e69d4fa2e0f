package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.internal.memory.ElementType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Bfloat16Test {
  private static final int ULP = 1 << 16;

  @Test
  void valuesRoundToANeighbourAndThenStay() {
    double[] values = new Samples(ElementType.FLOAT).signed();
    for (int i = 0; i < values.length; i++) {
      float rounded = round((float) values[i], 12345, i, i);
      int truncated = Float.floatToIntBits((float) values[i]) & -ULP;
      assertThat(Float.floatToIntBits(rounded)).isIn(truncated, truncated + ULP);
      assertThat(Float.floatToIntBits(round(rounded, -999, i, i)))
          .isEqualTo(Float.floatToIntBits(rounded));
    }
  }

  /** The keys give each half of the noise every value once, so the mean is exact. */
  @ParameterizedTest
  @ValueSource(floats = {1.0000001f, 0.1f, -0.999f, 1.9999999f, 3e-39f, -7e30f})
  void roundingIsUnbiasedOverKeys(float value) {
    double even = 0;
    double odd = 0;
    for (int noise = 0; noise < ULP; noise++) {
      even += round(value, noise << 16, 0, 0);
      odd += round(value, noise, 0, 1);
    }
    assertThat(even / ULP).isEqualTo(value);
    assertThat(odd / ULP).isEqualTo(value);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void roundingIsUnbiasedAcrossTheElementsOfOneStep(int array) {
    double mean =
        IntStream.range(0, 4096).mapToDouble(i -> round(1.003f, 7, i, array)).sum() / 4096;
    // Independent draws would miss by 0.008 of bfloat16's ulp of 2^-7; truncation misses by 0.38.
    assertThat(mean).isCloseTo(1.003, within(0.01 * 0x1p-7));
  }

  @Test
  void aFoldedArrayGivesEachElementAHalfOfItsOwnAndEachIntToOneChunk() {
    int length = 3 * Chunks.MAX;
    Set<Integer> halves = new HashSet<>();
    Map<Integer, Integer> chunkOfWord = new HashMap<>();
    for (int i = 0; i < length; i++) {
      int word = Bfloat16.foldedWord(i);
      int chunk = Chunks.count(i + 1);
      assertThat(word).isBetween(0, Bfloat16.foldedWords(i + 1) - 1);
      assertThat(halves.add(32 * word + Bfloat16.foldedShift(i))).isTrue();
      assertThat(chunkOfWord.computeIfAbsent(word, unused -> chunk)).isEqualTo(chunk);
    }
    assertThat(Bfloat16.foldedWords(Integer.MAX_VALUE)).isBetween(1 << 30, (1 << 30) + 1024);
  }

  private static float round(float value, int key, int index, int array) {
    int shift = 16 * (array % 2);
    return Bfloat16.widen(
        Bfloat16.narrow(-1, shift, value, key + index * Bfloat16.NOISE_STRIDE), shift);
  }
}
