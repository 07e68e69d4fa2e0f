package dev.lanestep.spark;

/** Random bits as pure functions, so that any task on any JVM can work out the same ones. */
final class Hashes {
  private Hashes() {}

  /** Extends a hash by one value, with the mixing of SplitMix64 (Steele, Lea and Flood, 2014). */
  static long combine(long hash, long value) {
    return mix(mix(hash) + value);
  }

  /** A number from 0 up to {@code bound}, with a bias of less than {@code bound / 2^64}. */
  static long below(long bound, long hash) {
    return Math.floorMod(hash, bound);
  }

  private static long mix(long bits) {
    long z = bits + 0x9e3779b97f4a7c15L;
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
