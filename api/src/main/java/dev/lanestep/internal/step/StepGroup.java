package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.RateHistory;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tensors with the same recipe, layout and past, which therefore share their loops. */
abstract sealed class StepGroup permits LoopGroup, StagedGroup {
  static final long GRADIENT_KIND = Form.operand(1, 2 * Form.NEGATED - 1);

  /** Flushing tiny state costs arithmetic, and this often is enough. */
  private static final int FLUSH_PERIOD = 32;

  final Recipe recipe;
  final long layout;
  final double gradientLimit;
  final double[] thresholds;

  /** The number of the coming step, from 1. */
  long t = 1;

  double rate;

  /** Before the coming step, and after it. */
  RateHistory history = RateHistory.NONE;

  private RateHistory nextHistory = RateHistory.NONE;

  /** Of the micro-batch that is being added. */
  Sums sums = Sums.PLAIN;

  private @Nullable Loop addingLoop;

  StepGroup(Recipe recipe, Tensor like) {
    Formula formula = recipe.formula;
    ElementType type = like.weights.type;
    formula.checkSuits(like.name, type, recipe.encoding);
    Arguments.check(
        like.gradient instanceof DenseGradient || !formula.needsAllRows(),
        "%s needs all of the gradient of %s, not some rows; give it a dense gradient, or put it in"
            + " a group with another rule, such as AdamW",
        formula.options.rule(),
        like);
    double limit = formula.gradientLimit(type);
    this.recipe = recipe;
    this.layout = like.layout;
    this.gradientLimit = recipe.clipValue <= limit ? Double.MAX_VALUE : limit;
    this.thresholds =
        formula.state().stream()
            .mapToDouble(array -> formula.flushThreshold(array, type))
            .toArray();
    Norms.in(like.gradient.values());
  }

  /**
   * A group with one loop, for tensors like this, which is refused if the recipe does not suit it.
   */
  static StepGroup of(Recipe recipe, Tensor like, boolean zeroes) {
    return new LoopGroup(recipe, like, zeroes);
  }

  final void prepareToAdd(Sums next, boolean zeroes) {
    sums = next;
    long form = layout & (Form.DOUBLE | GRADIENT_KIND | (zeroes ? Form.ZEROES : 0));
    if (addingLoop == null) {
      Loop.of(sums.adding(), form); // Primed now, for a second micro-batch that may come late.
    }
    if (addingLoop == null || !addingLoop.serves(sums.whole(), form)) {
      addingLoop = Loop.of(sums.whole(), form);
    }
  }

  final void add(Memory sum, Memory gradient, int at, int count, Tiles tiles) {
    Objects.requireNonNull(addingLoop)
        .run(sums.whole(), Adjustments.NONE, sum, at, gradient, at, Memory.NONE, count, tiles);
  }

  /**
   * Makes all that the coming step needs.
   *
   * @param gain what the stored gradients are still to be multiplied by
   * @param norm their global norm once that is done
   */
  abstract void prepareToUpdate(
      Plan plan, double gain, double norm, boolean accumulated, boolean zeroes);

  /** Its part in the pass over all tensors: updates some weights and their state. */
  abstract void update(
      Tensor tensor, int at, Memory gradient, int gradientAt, int count, Tiles tiles);

  /** Follows {@link #update}. A group that has yet to move the weights averages them later. */
  void average(Average average, int at, int count, Tiles tiles) {}

  /** Does what is left after that pass. */
  void finishUpdate(Workers workers) {}

  /** What the rule is to be told of the coming step. */
  final Now now(double norm, double gain) {
    nextHistory = recipe.formula.after(history, rate);
    return new Now(rate, t, norm, gain, nextHistory);
  }

  @SuppressWarnings("ReferenceEquality") // Only saves a store.
  final void countStep() {
    t++;
    if (history != nextHistory) { // Under G1, storing a reference is not free.
      history = nextHistory;
    }
  }

  /** The flags of a loop that reads the gradient, once the rule has folded its scalars. */
  final long flags(Now now) {
    return (recipe.clipValue == Double.POSITIVE_INFINITY ? 0 : Form.CLAMPS)
        | (now.t % FLUSH_PERIOD == 0 && thresholds.length > 0 ? Form.FLUSHES : 0)
        | (now.rootOfScale() == 1 ? 0 : Form.RESCALES);
  }

  final Adjustments adjustments(Now now, double[] ofState) {
    return new Adjustments(recipe.clipValue / now.storedGain, now.rootOfScale(), ofState, now.t);
  }
}
