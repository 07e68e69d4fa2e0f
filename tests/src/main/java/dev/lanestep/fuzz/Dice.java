package dev.lanestep.fuzz;

import java.util.List;
import java.util.SplittableRandom;

/** Random choices that a seed repeats on every JVM. */
final class Dice {
  private Dice() {}

  @SafeVarargs
  static <T> T pick(SplittableRandom random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  static <T> T pickFrom(SplittableRandom random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** A positive number whose logarithm is uniform. */
  static double magnitude(SplittableRandom random, double from, double to) {
    return StrictMath.exp(random.nextDouble(StrictMath.log(from), StrictMath.log(to)));
  }
}
