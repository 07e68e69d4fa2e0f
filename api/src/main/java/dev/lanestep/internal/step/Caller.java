package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.kernel.Chunks;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one thread needs to step on tensors whose state and step count are the caller's. */
public final class Caller {
  private final Engine engine;
  private final Recipe recipe;
  private final Workers workers;
  private StepGroup[] groups = {};

  /** Planning many tensors costs more than their step. Weak, so as not to keep their memory. */
  private WeakReference<@Nullable Plan> last = new WeakReference<>(null);

  /** Serves every call on a single chunk. Between calls it holds no tensor. */
  private @Nullable Plan small;

  public Caller(Engine engine, Recipe recipe, int threads) {
    this.engine = engine;
    this.recipe = recipe;
    this.workers = Workers.ofAtMost(threads);
  }

  /** Takes a step, unless a gradient is bad; then it returns what is wrong. */
  public @Nullable String step(Tensor[] tensors, long t, double rate, double gradientScale) {
    if (tensors.length != 1 || Chunks.count(tensors[0].weights.length) != 1) {
      return step(plan(tensors), t, rate, gradientScale);
    }
    StepGroup group = groupFor(tensors[0]);
    if (small == null) {
      small = new Plan(tensors.clone(), new StepGroup[] {group}, new StepGroup[] {group}, workers);
    }
    try {
      small.replaceOnly(tensors[0], group);
      return step(small, t, rate, gradientScale);
    } finally {
      Arrays.fill(small.tensors, null);
    }
  }

  private @Nullable String step(Plan plan, long t, double rate, double gradientScale) {
    plan.checkReachable();
    for (StepGroup group : plan.groups) {
      group.t = t;
      group.rate = rate;
    }
    Engine.Decision decision = engine.decide(plan, gradientScale, false, false);
    engine.apply(plan, decision);
    return decision.fault();
  }

  private Plan plan(Tensor[] tensors) {
    Plan plan = tensors.length == 1 ? null : last.get();
    if (plan != null && Arrays.equals(plan.tensors, tensors)) {
      return plan;
    }
    StepGroup[] groupOf = new StepGroup[tensors.length];
    for (int i = 0; i < tensors.length; i++) {
      groupOf[i] = groupFor(tensors[i]);
    }
    if (tensors.length == 1) { // It has been checked against itself.
      return new Plan(tensors, groupOf, groupOf, workers);
    }
    Tensor.checkApart(List.of(tensors));
    plan =
        new Plan(
            tensors, groupOf, Arrays.stream(groupOf).distinct().toArray(StepGroup[]::new), workers);
    last = new WeakReference<>(plan);
    return plan;
  }

  private StepGroup groupFor(Tensor tensor) {
    Formula formula = recipe.formula;
    if (tensor.state.length != formula.state().size()) {
      throw Arguments.refusal(
          "%s has %d arrays of state, but %s needs %s",
          tensor, tensor.state.length, formula.options.rule(), formula.stateNames());
    } else if (tensor.yieldsUpdate && formula.weightDecay() != 0) {
      throw Arguments.refusal(
          "%s comes without weights, which the weightDecay of %s needs",
          tensor, formula.options.rule());
    }
    for (StepGroup group : groups) {
      if (group.layout == tensor.layout) {
        return group;
      }
    }
    StepGroup group = StepGroup.of(recipe, tensor, engine.zeroes());
    groups = Arrays.copyOf(groups, groups.length + 1);
    groups[groups.length - 1] = group;
    return group;
  }
}
