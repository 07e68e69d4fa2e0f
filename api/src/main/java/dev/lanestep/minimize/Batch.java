package dev.lanestep.minimize;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;

/**
 * The examples of one step, for adapters: the places from {@code from} up to {@code to} of a
 * sequence. Any place can be worked out alone, so a batch can be divided among machines, and a run
 * resumed at any step.
 *
 * @param key picks the sequence
 */
public record Batch(Order order, long key, long from, long to) implements Serializable {
  private static final int ROUNDS = 6;

  /** The kinds of sequence. */
  public enum Order {
    /** Every example once, by index. */
    STORED,
    /** Every example once, in a random order. */
    SHUFFLED,
    /** Independent draws. */
    DRAWN
  }

  /** Maps each place to the index of its example, in a sequence over so many. */
  public IntUnaryOperator sequence(int examples) {
    return switch (order) {
      case STORED -> place -> place;
      case SHUFFLED -> permutation(examples);
      case DRAWN -> place -> Math.floorMod(random(key, place), examples);
    };
  }

  /**
   * A Feistel network on the next even number of bits, applied until the result is in range (Black
   * and Rogaway, 2002). A rotation then makes it fair even on a few examples.
   */
  private IntUnaryOperator permutation(int examples) {
    int half = (Integer.SIZE + 1 - Integer.numberOfLeadingZeros(examples - 1)) / 2;
    int mask = (1 << half) - 1;
    int[] noise = new int[ROUNDS << half]; // A table, as hashing costs more than a cheap gradient.
    Arrays.setAll(noise, i -> (int) random(key, (long) (i >> half) << 32 | (i & mask)) & mask);
    int rotation = Math.floorMod(key, examples);
    return place -> {
      int index = Objects.checkIndex(place, examples); // Any other might never come into range.
      do {
        for (int round = 0; round < ROUNDS; round++) {
          index =
              (index & mask) << half | ((index >>> half) ^ noise[round << half | (index & mask)]);
        }
      } while (index < 0 || index >= examples);
      return Math.floorMod(index - examples + rotation, examples);
    };
  }

  /** Random bits that depend on the arguments alone. Saved Spark runs rely on these very bits. */
  static long random(long key, long counter) {
    return new SplittableRandom(new SplittableRandom(key).nextLong() + counter).nextLong();
  }
}
