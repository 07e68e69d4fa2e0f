package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Step;

/** A group whose rule is one loop, with scalars that are folded once for all of its tensors. */
final class LoopGroup extends StepGroup {
  /**
   * One object, as under G1 each reference that is stored costs a tiny step a tenth of its time.
   */
  private record Folded(Now now, Step step, Adjustments adjustments) {}

  private Folded folded;
  private Loop loop;

  LoopGroup(Recipe recipe, Tensor like, boolean zeroes) {
    super(recipe, like);
    // The usual loop is made now, rather than in the first step.
    folded = fold(now(0, 1));
    loop = Loop.of(folded.step, form(false, zeroes));
  }

  @Override
  void prepareToUpdate(Plan plan, double gain, double norm, boolean accumulated, boolean zeroes) {
    // An updater is often called for each tensor of the same step.
    Now last = folded.now;
    if (last.t != t
        || last.rate != rate
        || last.storedGain != gain
        || recipe.formula.usesNorm()
        || recipe.formula.ownAverage() != null) {
      folded = fold(now(norm, gain));
    }
    long form = form(accumulated, zeroes);
    if (!loop.serves(folded.step, form)) {
      loop = Loop.of(folded.step, form);
    }
  }

  @Override
  void update(Tensor tensor, int at, Memory gradient, int gradientAt, int count, Tiles tiles) {
    loop.run(
        folded.step,
        folded.adjustments,
        tensor.weights,
        at,
        gradient,
        gradientAt,
        tensor.state,
        count,
        tiles);
  }

  @Override
  void average(Average average, int at, int count, Tiles tiles) {
    average
        .following()
        .run(average.values, at, average.tensor.weights, at, Memory.NONE, count, tiles);
  }

  private Folded fold(Now now) {
    Step step = recipe.formula.scalars(now);
    return new Folded(now, step, adjustments(now, thresholds));
  }

  private long form(boolean accumulated, boolean zeroes) {
    long form = accumulated ? layout & ~GRADIENT_KIND : layout;
    return (zeroes && !accumulated ? form : form & ~Form.ZEROES) | flags(folded.now);
  }
}
