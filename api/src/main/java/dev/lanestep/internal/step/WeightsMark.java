package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Memory;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Tells all that use a parameter's weights when those are not the ones to train: a load has failed
 * partway, or the averaged weights are in their place. It also counts loads of weights alone.
 */
public final class WeightsMark {
  private static final AtomicLong MARKS_SET = new AtomicLong();

  private final AtomicLong replacements = new AtomicLong();
  private volatile boolean partial;
  private volatile @Nullable Memory aside;

  /** While this stays the same no mark is set, so a step need not look at each. */
  static long marksSet() {
    return MARKS_SET.get();
  }

  public void beginLoad() {
    partial = true;
    MARKS_SET.incrementAndGet();
  }

  /** Begins a load that brings no state to go with the weights. */
  public void beginReplacing() {
    replacements.incrementAndGet();
    beginLoad();
  }

  long replacements() {
    return replacements.get();
  }

  public void endLoad() {
    partial = false;
  }

  /** Says where the training weights are or, with null, that they are back. */
  void setAside(@Nullable Memory weights) {
    aside = weights;
    MARKS_SET.incrementAndGet();
  }

  /** The training weights of a parameter that holds these. */
  public Memory trainingWeights(Memory held) {
    return Objects.requireNonNullElse(aside, held);
  }

  public void checkNotAveraged(Object parameter) {
    if (aside != null) {
      throw inUse("the averaged weights of " + parameter);
    }
  }

  static IllegalStateException inUse(String weights) {
    return new IllegalStateException(
        weights + " are in use; close what useAveragedWeights() returned before you train or load");
  }

  public void checkWhole(Object parameter) {
    if (partial) {
      throw new IllegalStateException(
          "a load of " + parameter + " failed partway; load it again before going on");
    }
  }
}
