package dev.lanestep.djl;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.util.Arrays;
import java.util.List;

/**
 * DJL's centered RMSProp (Graves, 2013). Its momentum includes the rate, which that of Lanestep's
 * rule does not, so it takes several passes. None that can refuse follows a change of state.
 *
 * @param rescaleAndClip plain descent with the clip, whose update at rate 1 is the gradient
 * @param subtract plain descent, unchecked
 * @param normalize centered RMSProp, with neither momentum nor decay
 * @param descend descent with the momentum, unchecked
 */
record GravesRmsProp(
    double rescale,
    double weightDecay,
    Updater rescaleAndClip,
    Updater subtract,
    Updater normalize,
    Updater descend)
    implements Formula {

  @Override
  public int stateCount() {
    return normalize.stateNames().size() + descend.stateNames().size();
  }

  @Override
  public boolean overwritesGradient() {
    return true;
  }

  @Override
  public boolean apply(
      long step, double rate, String name, Span weights, Span gradient, Span[] state) {
    Span work = Formula.withSignOf(rescale, gradient);
    List<Operands> raw = List.of(Operands.withoutWeights(name, work));
    if (!rescaleAndClip.apply(step, 1, Math.abs(rescale), raw)) {
      return false;
    }
    if (weightDecay != 0) {
      subtract.apply(step, weightDecay, Operands.of(name, work, weights.negated()));
    }
    Span[] momentum = Arrays.copyOfRange(state, 2, state.length);
    return normalize.apply(step, rate, Operands.withoutWeights(name, work, state[0], state[1]))
        && descend.apply(step, 1, Operands.of(name, weights, work, momentum));
  }
}
