package dev.lanestep.fuzz;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Mutates a file the way disks, networks and editors do, knowing nothing of its format. */
final class Damage {
  /** Bytes that often leave a JSON header well-formed, but with another meaning. */
  private static final String PLAUSIBLE = "0123456789-.e \",:[]{}";

  private Damage() {}

  /** A copy of {@code file} that differs from it. */
  static byte[] inflict(byte[] file, int seed) {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] damaged;
    do {
      damaged = file.length == 0 ? new byte[1] : mutate(file, random);
    } while (Arrays.equals(damaged, file));
    return damaged;
  }

  private static byte[] mutate(byte[] file, SplittableRandom random) {
    // Lengths and headers come first, so the start gets more than its share.
    int at =
        random.nextInt(
            Math.min(file.length, Dice.pick(random, 8, 1024, 1024, file.length, file.length)));
    int span = Math.min(file.length - at, Dice.pick(random, 1, 4, 8, 512));
    byte[] copy = file.clone();
    switch (random.nextInt(7)) {
      case 0 -> copy = Arrays.copyOf(file, Dice.pick(random, at, file.length - 1));
      case 1 -> copy = Arrays.copyOf(file, file.length + span);
      case 2 -> copy[at] = (byte) (copy[at] ^ (1 << random.nextInt(8)));
      case 3 -> copy[at] = (byte) PLAUSIBLE.charAt(random.nextInt(PLAUSIBLE.length()));
      case 4 -> Arrays.fill(copy, at, at + span, (byte) (random.nextBoolean() ? 0 : -1));
      case 5 -> System.arraycopy(file, random.nextInt(file.length - span + 1), copy, at, span);
      default -> {
        copy = Arrays.copyOf(file, file.length - span);
        System.arraycopy(file, at + span, copy, at, copy.length - at);
      }
    }
    return copy;
  }
}
