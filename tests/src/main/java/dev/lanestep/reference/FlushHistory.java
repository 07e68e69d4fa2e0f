package dev.lanestep.reference;

import dev.lanestep.reference.ReferenceOptimizer.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a step with nothing accumulated is a harmless flush, or ignores new gradients. Its
 * lists hold the gradients of all parameters, but only those that train count.
 */
final class FlushHistory {
  private final IntPredicate trains;
  private @Nullable List<Gradient> accumulated;

  /** The gradients from which any change must be noticed, if there are such. */
  private @Nullable List<Gradient> seen;

  FlushHistory(IntPredicate trains) {
    this.trains = trains;
  }

  void accumulateLeft(List<Gradient> gradients, boolean zeroGradients) {
    accumulated = gradients;
    seen = zeroGradients ? gradients : null;
  }

  void flushLeft(List<Gradient> gradients) {
    seen = gradients;
  }

  void loadFound(List<Gradient> gradients) {
    accumulated = null;
    seen = gradients;
  }

  /** Call it before a tensor is frozen or unfrozen. Only that tensor's gradient is excused. */
  void freezingFound(List<Gradient> now, int index) {
    if (seen != null) {
      seen = new ArrayList<>(seen);
      seen.set(index, now.get(index));
    } else if (all(now, accumulated, Gradient::hasTheBitsOf)) {
      seen = now;
    }
    accumulated = null;
  }

  Verdict verdict(List<Gradient> now) {
    if (all(now, now, (gradient, same) -> gradient.isZero())
        || all(now, seen, Gradient::hasTheBitsOf)) {
      return Verdict.IDLE;
    }
    boolean asAccumulated = all(now, accumulated, Gradient::hasTheBitsOf);
    boolean evident = seen != null && !all(now, seen, Gradient::hasTheValuesOf);
    if (asAccumulated == evident) {
      return Verdict.IDLE_OR_MISTAKEN;
    }
    return evident ? Verdict.MISTAKEN : Verdict.IDLE;
  }

  private boolean all(
      List<Gradient> now, @Nullable List<Gradient> then, BiPredicate<Gradient, Gradient> alike) {
    return then != null
        && IntStream.range(0, now.size())
            .filter(trains)
            .allMatch(i -> alike.test(now.get(i), then.get(i)));
  }
}
