package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Step;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tensors with the same recipe, layout and step count. They share their loops, and a step's scalars
 * are folded once for all of them.
 */
public final class StepGroup {
  /** Flushing tiny state costs arithmetic, and this often is enough. */
  private static final int FLUSH_PERIOD = 32;

  private static final long GRADIENT_KIND = Form.operand(1, 2 * Form.NEGATED - 1);

  final Recipe recipe;
  final long layout;
  final double gradientLimit;

  /** The number of the coming step, from 1. */
  long t;

  double rate;

  private final long addingLayout;
  private final double[] thresholds;

  /**
   * One object, as under G1 each reference that is stored costs a tiny step a tenth of its time.
   */
  private record Folded(Now now, Step step, Adjustments adjustments) {}

  // What the last prepare made.
  private Folded folded;
  private Loop loop;
  private Sums sums = Sums.PLAIN;
  private @Nullable Loop addingLoop;

  /** A group for tensors like this one, which is refused if the recipe does not suit it. */
  StepGroup(Recipe recipe, Tensor like, long t, boolean zeroes) {
    Formula formula = recipe.formula;
    ElementType type = like.weights.type;
    formula.checkSuits(like.name, type, recipe.encoding);
    double limit = formula.gradientLimit(type);
    this.recipe = recipe;
    this.layout = like.layout;
    this.gradientLimit = recipe.clipValue <= limit ? Double.MAX_VALUE : limit;
    this.t = t;
    this.addingLayout = layout & (Form.DOUBLE | Form.ZEROES | GRADIENT_KIND);
    this.thresholds =
        formula.state().stream()
            .mapToDouble(array -> formula.flushThreshold(array, type))
            .toArray();
    // The usual loops are made now, rather than in the first step.
    folded = fold(new Now(0, 1, 0, 1));
    loop = Loop.of(folded.step, form(false, zeroes));
    Norms.in(like.gradient.values());
  }

  void prepareToAdd(Sums sums, boolean zeroes) {
    this.sums = sums;
    long form = zeroes ? addingLayout : addingLayout & ~Form.ZEROES;
    if (addingLoop == null || !addingLoop.serves(sums.whole(), form)) {
      addingLoop = Loop.of(sums.whole(), form);
    }
  }

  Sums sums() {
    return sums;
  }

  void add(Memory sum, Memory gradient, int at, int count, Tiles tiles) {
    Objects.requireNonNull(addingLoop)
        .run(sums.whole(), Adjustments.NONE, sum, at, gradient, at, Memory.NONE, count, tiles);
  }

  /**
   * Folds the coming step into scalars, and finds its loop.
   *
   * @param gain what the stored gradients are still to be multiplied by
   * @param norm their global norm once that is done
   */
  void prepareToUpdate(double gain, double norm, boolean accumulated, boolean zeroes) {
    // An updater is often called for each tensor of the same step.
    Now last = folded.now;
    if (last.t != t || last.rate != rate || last.storedGain != gain || recipe.formula.usesNorm()) {
      folded = fold(new Now(rate, t, norm, gain));
    }
    long form = form(accumulated, zeroes);
    if (!loop.serves(folded.step, form)) {
      loop = Loop.of(folded.step, form);
    }
  }

  private Folded fold(Now now) {
    Step step = recipe.formula.scalars(now);
    double limit = recipe.clipValue / now.storedGain;
    return new Folded(now, step, new Adjustments(limit, now.rootOfScale(), thresholds, now.t));
  }

  private long form(boolean accumulated, boolean zeroes) {
    long form = accumulated ? layout & ~GRADIENT_KIND : layout;
    return (zeroes && !accumulated ? form : form & ~Form.ZEROES)
        | (recipe.clipValue == Double.POSITIVE_INFINITY ? 0 : Form.CLAMPS)
        | (folded.now.t % FLUSH_PERIOD == 0 && thresholds.length > 0 ? Form.FLUSHES : 0)
        | (folded.now.rootOfScale() == 1 ? 0 : Form.RESCALES);
  }

  /** Updates some weights and their state. */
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
}
