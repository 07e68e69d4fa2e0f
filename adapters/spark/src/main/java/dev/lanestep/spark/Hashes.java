package dev.lanestep.spark;

import java.util.SplittableRandom;

/** Hashes that any task on any JVM can work out, and that checkpoints hold. */
final class Hashes {
  private Hashes() {}

  /** Extends a hash by one value. */
  static long combine(long hash, long value) {
    return new SplittableRandom(new SplittableRandom(hash).nextLong() + value).nextLong();
  }
}
