package dev.lanestep.reference;

import dev.lanestep.reference.ReferenceOptimizer.Verdict;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a step with nothing accumulated is a harmless flush, or ignores new gradients. Its
 * lists hold the gradients of the parameters that are not frozen.
 */
final class FlushHistory {
  private @Nullable List<Gradient> accumulated;
  private @Nullable List<Gradient> flushed;

  /** Whether the last micro-batch left zeros, from which any change must be noticed. */
  private boolean cleared;

  void accumulateLeft(List<Gradient> gradients, boolean zeroGradients) {
    accumulated = gradients;
    cleared = zeroGradients;
    flushed = null;
  }

  void flushLeft(List<Gradient> gradients) {
    flushed = gradients;
  }

  /** After a load, or a change of what is frozen, there is nothing to compare with. */
  void forget() {
    accumulated = null;
    flushed = null;
    cleared = false;
  }

  Verdict verdict(List<Gradient> now) {
    if ((accumulated == null && flushed == null)
        || now.stream().allMatch(Gradient::isZero)
        || all(now, flushed, Gradient::hasTheBitsOf)) {
      return Verdict.IDLE;
    }
    boolean asAccumulated = all(now, accumulated, Gradient::hasTheBitsOf);
    boolean evident = flushed == null ? cleared : !all(now, flushed, Gradient::hasTheValuesOf);
    if (asAccumulated == evident) {
      return Verdict.IDLE_OR_MISTAKEN;
    }
    return evident ? Verdict.MISTAKEN : Verdict.IDLE;
  }

  private static boolean all(
      List<Gradient> now, @Nullable List<Gradient> then, BiPredicate<Gradient, Gradient> alike) {
    return then != null
        && IntStream.range(0, now.size()).allMatch(i -> alike.test(now.get(i), then.get(i)));
  }
}
