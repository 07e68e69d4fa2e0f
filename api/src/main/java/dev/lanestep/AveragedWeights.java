package dev.lanestep;

import dev.lanestep.internal.step.Evaluation;
import dev.lanestep.internal.weights.WeightLocks;
import java.util.List;

/**
 * While this is open, an optimizer's parameters hold their averaged weights.
 *
 * @see Optimizer#useAveragedWeights
 */
public final class AveragedWeights implements AutoCloseable {
  private final Evaluation evaluation;
  private final List<WeightLocks> locks;

  AveragedWeights(Evaluation evaluation, List<WeightLocks> locks) {
    this.evaluation = evaluation;
    this.locks = locks;
    WeightLocks.hold(locks, /* toChange= */ true, () -> evaluation.begin(this));
  }

  /**
   * Puts the training weights back, bit for bit, unless the optimizer has another of these open. A
   * second call does nothing.
   */
  @Override
  public void close() {
    WeightLocks.hold(locks, /* toChange= */ true, () -> evaluation.end(this));
  }
}
