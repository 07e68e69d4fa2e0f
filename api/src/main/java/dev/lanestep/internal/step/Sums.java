package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.kernel.derived.AddScaledStep;
import org.jspecify.annotations.Nullable;

/**
 * The steps of {@code sum = keep sum + share gradient}, made before anything is written.
 *
 * @param whole all of that
 * @param scaling its first term, from the sum to itself
 * @param first its second term, for a sum that has nothing yet
 * @param adding its second term, added
 */
public record Sums(
    AddScaledStep whole, AddScaledStep scaling, AddScaledStep first, AddScaledStep adding) {
  static final Sums PLAIN = of(1, 1);

  /** By type, and by whether they add. */
  private static final @Nullable Loop[] ON_ARRAYS = new Loop[4];

  static Sums of(double keep, double share) {
    return new Sums(
        new AddScaledStep(keep != 0, keep, share),
        new AddScaledStep(false, 0, keep),
        new AddScaledStep(false, 0, share),
        new AddScaledStep(true, 1, share));
  }

  /** Runs a step on two arrays of one type. */
  public static void run(
      AddScaledStep step, Object sum, int sumAt, Object gradient, int gradientAt, int count) {
    ElementType type = ElementType.of(sum);
    int index = 2 * type.index + (step.adds() ? 1 : 0);
    Loop loop = ON_ARRAYS[index];
    if (loop == null) {
      loop = ON_ARRAYS[index] = Loop.of(step, type.form);
    }
    loop.run(step, sum, sumAt, gradient, gradientAt, count);
  }
}
