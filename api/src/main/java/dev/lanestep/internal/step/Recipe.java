package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.State;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** How some parameters are trained: their rule, their rate, their clamp and their kind of state. */
public final class Recipe {
  /** A step overflows no weight unless it moves it by 1e31; the rest is room for momentum. */
  private static final double HARMLESS_MOVE = 1e15;

  public final Formula formula;
  public final Encoding encoding;
  final double clipValue;

  /** Null if the rate is the optimizer's, times {@link #rateScale}. */
  final @Nullable LongToDoubleFunction schedule;

  final double rateScale;

  /** Whether any step since the run was built or loaded could have made a weight infinite. */
  public boolean mayHaveOverflowed;

  public Recipe(
      Formula formula,
      Encoding encoding,
      double clipValue,
      @Nullable LongToDoubleFunction schedule,
      double rateScale) {
    Arguments.check(clipValue > 0, "clipValue must be above 0, but is %s", clipValue);
    Arguments.check(
        clipValue == Double.POSITIVE_INFINITY || !formula.usesNorm(),
        "%s needs the norm of the clipped gradients, so it goes with clipNorm but not clipValue",
        formula.options.rule());
    this.formula = formula;
    this.encoding = encoding;
    this.clipValue = clipValue;
    this.schedule = schedule;
    this.rateScale = rateScale;
  }

  /** New state for a parameter, which is refused if this recipe does not suit it. */
  public Memory[] allocateState(String name, List<Long> shape, Memory weights) {
    formula.checkSuits(name, weights.type, encoding);
    List<State> declared = formula.state();
    int encoded = (int) declared.stream().takeWhile(State::mayBeCompact).count();
    boolean[] signed = new boolean[encoded];
    for (int i = 0; i < encoded; i++) {
      signed[i] = declared.get(i).growth() == State.Growth.LINEAR;
    }
    Memory[] state =
        Arrays.copyOf(
            encoding.allocate(name, weights.type, weights.length, signed), declared.size());
    for (int i = 0; i < state.length; i++) {
      State array = declared.get(i);
      if (i >= encoded) {
        state[i] = Memory.allocate(weights.type, array.extent().length(shape));
      }
      if (array.startsAsWeights()) {
        weights.read(0, weights.length, state[i].base);
      } else if (array.initial() != 0) {
        state[i].fill(array.initial());
      }
    }
    return state;
  }

  /** Any thread may call it, as it only ever sets the flag. */
  void noteMove(double norm) {
    if (!(norm < HARMLESS_MOVE)) {
      mayHaveOverflowed = true;
    }
  }

  /** Notes a step. A norm that was not measured is NaN. */
  void noteStep(double rate, double norm) {
    mayHaveOverflowed |=
        !(rate * Math.max(1, norm) < HARMLESS_MOVE && rate * formula.weightDecay() <= 1);
  }
}
