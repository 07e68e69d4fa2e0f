package dev.lanestep.fuzz;

import dev.lanestep.reference.Precision;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;

/** The kinds of numbers that weights and gradients are filled with. */
public enum Values {
  /** Weights of 0 show an update with no rounding of the weight to hide behind. */
  ZERO,
  ORDINARY,
  /** Near the usual epsilons, where their placement shows. */
  TINY,
  /** A mean far larger than the spread, or no spread at all. */
  STEADY,
  /** Signed zeros, subnormals and magnitudes that differ widely, side by side. */
  AWKWARD,
  /** All so small that their squares underflow. */
  VANISHING,
  /** Up to the largest finite value, on either side of every rule's limit. */
  HUGE,
  /** Ordinary, but for at most one element that is NaN, infinite or the largest finite value. */
  SPOILED,
  /** Zero but for one element, which a look at a sample would miss. */
  LONE;

  /** Draws {@code length} values that the precision holds exactly. */
  public double[] draw(Precision precision, int length, SplittableRandom random) {
    DoubleSupplier next = supplier(precision, random);
    double[] values = new double[length];
    Arrays.setAll(values, i -> precision.round(next.getAsDouble()));
    if (this == SPOILED && length > 0 && random.nextInt(3) > 0) {
      int index = Dice.pick(random, 0, length - 1, random.nextInt(length));
      values[index] =
          Dice.pick(
              random,
              Double.NaN,
              Double.POSITIVE_INFINITY,
              Double.NEGATIVE_INFINITY,
              precision.max);
    }
    if (this == LONE && length > 0) {
      values[random.nextInt(length)] = 1;
    }
    return values;
  }

  private DoubleSupplier supplier(Precision precision, SplittableRandom random) {
    return switch (this) {
      case ZERO, LONE -> () -> 0;
      case ORDINARY, SPOILED -> around(0, Dice.magnitude(random, 1e-3, 10), random);
      case TINY -> around(0, Dice.magnitude(random, 1e-11, 1e-4), random);
      case STEADY -> around(1.1, Dice.pick(random, 0.0, 1e-6, 1e-3), random);
      case AWKWARD -> () -> (random.nextBoolean() ? 1 : -1) * awkward(precision, random);
      case VANISHING ->
          around(
              0,
              Dice.magnitude(random, precision.minValue, Math.sqrt(precision.minNormal)),
              random);
      case HUGE ->
          around(
              0,
              random.nextInt(8) == 0
                  ? precision.max
                  : Dice.magnitude(random, 1e12, precision.max / 2),
              random);
    };
  }

  private static DoubleSupplier around(double mean, double spread, SplittableRandom random) {
    return () -> mean + spread * random.nextDouble(-1, 1);
  }

  private static double awkward(Precision precision, SplittableRandom random) {
    return random.nextBoolean()
        ? Dice.pick(random, 0.0, 1.0, precision.minValue, precision.minNormal)
        : Dice.magnitude(random, random.nextBoolean() ? precision.minValue : 1e-12, 1e9);
  }
}
