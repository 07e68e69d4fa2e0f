package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.ApproachStep;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An optimizer's moving average of its weights, of which each tensor has its {@link Average}. */
public final class Averaging {
  public final double decay;

  private final double logOfDecay;

  public Averaging(double decay) {
    Arguments.check(
        decay >= 0 && decay < 1,
        "averageWeights: the decay must be at least 0 and below 1, but is %s",
        decay);
    this.decay = decay + 0.0;
    this.logOfDecay = StrictMath.log(decay);
  }

  /** Makes all that the averages need to take in the step after this many, or changes nothing. */
  void prepare(Plan plan, boolean accumulated, long steps) {
    List<Average> made = null;
    for (Tensor tensor : plan.tensors) {
      Average average = tensor.average;
      boolean copies = decay == 0 || (average == null && steps == 0);
      if (average == null) {
        average = new Average(this, tensor, steps);
        made = made == null ? new ArrayList<>() : made;
        made.add(average);
      }
      average.prepare(tensor.source(accumulated), steps, copies);
    }
    for (int i = 0; made != null && i < made.size(); i++) {
      made.get(i).tensor.average = made.get(i);
    }
  }

  /** Takes in so many steps that all left the same weights; null if there are none. */
  @Nullable Step over(double steps, ElementType type) {
    return steps > 0 ? approach(1 - StrictMath.exp(steps * logOfDecay), type) : null;
  }

  /**
   * Moves values by a share of at most 1. What is kept and what is taken sum to exactly 1 in the
   * type, or an average of equal weights would drift; and neither is 0, or a mask would become NaN.
   */
  static Step approach(double share, ElementType type) {

    double spacing = type == ElementType.FLOAT ? 0x1p-24 : 0x1p-53;
    double dust = type.minNormal * 0x1p26 / spacing;
    if (share < 0) { // Schedule-free's average is found anew each time, so nothing fades in it.
      return new ApproachStep(true, 0, share, 0);
    }
    double taken = Math.max(1, Math.rint(share / spacing)) * spacing;
    return new ApproachStep(false, Math.max(1 - taken, spacing * spacing), taken, dust);
  }

  /** A new array with the same elements. */
  static Memory copy(Memory values) {
    Memory copy = Memory.allocate(values.type, values.length);
    values.read(0, values.length, copy.base);
    return copy;
  }

  static Stage stage(Step step, Memory first, Memory second) {
    return new Stage(
        Loop.of(step, Loop.layout(first, second, Memory.NONE)), step, Adjustments.NONE);
  }
}
