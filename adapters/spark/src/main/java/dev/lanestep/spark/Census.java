package dev.lanestep.spark;

import java.util.Arrays;
import java.util.stream.LongStream;

/** Describes examples in a way that does not depend on their order or their partitions. */
final class Census {
  private static final int SAMPLE_SIZE = 1024;

  /** The digest, and then the least distinct hashes in order. Kryo knows an array already. */
  private final long[] words;

  Census(long[] words) {
    this.words = words;
  }

  static Census of(long[] sortedHashes) {
    long digest = Arrays.stream(sortedHashes).map(hash -> Hashes.combine(0, hash)).sum();
    return of(digest, Arrays.stream(sortedHashes));
  }

  private static Census of(long digest, LongStream sorted) {
    long[] least = sorted.distinct().limit(SAMPLE_SIZE).toArray();
    return new Census(LongStream.concat(LongStream.of(digest), Arrays.stream(least)).toArray());
  }

  Census plus(Census other) {
    return of(digest() + other.digest(), LongStream.concat(least(), other.least()).sorted());
  }

  LongStream words() {
    return Arrays.stream(words);
  }

  /** A hash of all the examples. */
  long digest() {
    return words[0];
  }

  /** The greatest hash in a share of the sample, which is the examples with the least hashes. */
  long sampleLimit(double share) {
    return words[(int) Math.ceil(share * (words.length - 1))];
  }

  private LongStream least() {
    return words().skip(1);
  }
}
