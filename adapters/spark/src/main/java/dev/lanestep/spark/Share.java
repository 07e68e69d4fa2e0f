package dev.lanestep.spark;

import java.io.Serializable;
import java.util.stream.IntStream;

/**
 * One partition's part of a batch: the places from {@code from} up to {@code to} of a sequence of
 * its examples. Any place can be worked out alone, so a share costs only its own length.
 *
 * @param size how many examples the partition has
 * @param digest what they should hash to
 * @param key picks the sequence
 */
record Share(int partition, int size, long digest, Order order, long key, int from, int to)
    implements Serializable {
  private static final int ROUNDS = 6;

  enum Order {
    STORED,
    SHUFFLED,
    DRAWN
  }

  int count() {
    return to - from;
  }

  /** The index of each example within the partition. */
  IntStream examples() {
    IntStream places = IntStream.range(from, to);
    return switch (order) {
      case STORED -> places;
      case SHUFFLED -> places.map(this::shuffled);
      case DRAWN -> places.map(place -> (int) Hashes.below(size, Hashes.combine(key, place)));
    };
  }

  /**
   * A permutation: a Feistel network on the next even number of bits, applied until the result is
   * in range (Black and Rogaway, 2002). A rotation then makes it fair even on a few examples.
   */
  private int shuffled(int place) {
    int halfBits = (Integer.SIZE + 1 - Integer.numberOfLeadingZeros(size - 1)) / 2;
    long mask = (1L << halfBits) - 1;
    long index = place;
    do {
      for (long round = 0; round < ROUNDS; round++) {
        long right = index & mask;
        long noise = Hashes.combine(key, round << Integer.SIZE | right) & mask;
        index = right << halfBits | ((index >> halfBits) ^ noise);
      }
    } while (index >= size);
    return (int) ((index + Hashes.below(size, key)) % size);
  }
}
