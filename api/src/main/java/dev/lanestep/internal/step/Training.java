package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.parallel.Workers;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** An optimizer's run: its model, its pending micro-batches and its count of steps. */
public final class Training {
  /** Makes what a step returns, before anything is written. */
  public interface Outcome<R> {
    R of(double norm, double rate, boolean applies, @Nullable String fault);
  }

  public final Model model;
  public final Accumulation accumulation = new Accumulation();

  /** Whether a load failed partway, leaving a mixture of two runs. */
  public boolean partlyLoaded;

  private final Engine engine;
  private final LongToDoubleFunction schedule;

  /** Only a sparse gradient can tell that another thread is writing it. */
  private final Gradient[] guarded;

  private final AtomicLong steps = new AtomicLong();

  public Training(
      List<Model.Member> members, Engine engine, LongToDoubleFunction schedule, Workers workers) {
    this.model = new Model(members, workers, engine.zeroes());
    this.engine = engine;
    this.schedule = schedule;
    this.guarded =
        members.stream()
            .map(member -> member.tensor.gradient)
            .filter(SparseGradient.class::isInstance)
            .toArray(Gradient[]::new);
  }

  /** Any thread may ask at any time. */
  public long steps() {
    return steps.get();
  }

  public void setSteps(long count) {
    steps.setRelease(count);
  }

  public void checkUsable() {
    if (partlyLoaded) {
      throw new IllegalStateException("a load failed partway; load a checkpoint before going on");
    }
    model.checkReachable();
  }

  public void accumulate(double weight) {
    enter();
    try {
      accumulation.add(model.plan(), weight, engine);
      if (engine.zeroes()) {
        model.clearFrozenGradients();
      }
    } finally {
      leave(guarded.length);
    }
  }

  public <R> R step(Outcome<R> outcome) {
    enter();
    try {
      Plan plan = model.plan();
      boolean accumulated = accumulation.used;
      if (accumulated && accumulation.total == 0) {
        accumulation.guard.check(plan);
        return outcome.of(Double.NaN, Double.NaN, false, null);
      }
      double rate = askSchedules(plan);
      double scale = accumulated ? 1 / (accumulation.total * accumulation.scale) : 1;
      Engine.Decision decision = engine.decide(plan, scale, accumulated, accumulation.measured);
      boolean applies = decision.fault() == null;
      R result = outcome.of(decision.norm(), rate, applies, decision.fault());
      engine.apply(plan, decision);
      if (applies) {
        for (StepGroup group : plan.groups) {
          group.recipe.noteStep(group.rate, Math.min(decision.norm(), engine.clipNorm()));
        }
        model.countStep();
        setSteps(steps() + 1);
      }
      accumulation.drop();
      if (engine.zeroes() && !(applies && accumulated)) {
        model.clearFrozenGradients();
      }
      return result;
    } finally {
      leave(guarded.length);
    }
  }

  public void setFrozen(List<Model.Member> members, boolean frozen) {
    for (int i = 0; i < members.size(); i++) {
      Model.Member member = members.get(i);
      if (member.isFrozen() != frozen && accumulation.total > 0) {
        throw new IllegalStateException(
            member.tensor + " cannot be frozen or unfrozen between accumulate and step");
      } else if (member.isFrozen() != frozen) {
        model.set(member, model.steps(member), frozen);
        accumulation.guard.forget();
      }
    }
  }

  /** Gives each group its rate. Returns the optimizer's own if one has that, or else the first. */
  private double askSchedules(Plan plan) {
    long step = steps();
    double own = Double.NaN;
    double reported = Double.NaN;
    for (StepGroup group : plan.groups) {
      Recipe recipe = group.recipe;
      if (recipe.schedule == null && Double.isNaN(own)) {
        own = Arguments.checkRate(schedule.applyAsDouble(step), step);
      }
      group.rate =
          Arguments.checkRate(
              recipe.schedule == null
                  ? own * recipe.rateScale
                  : recipe.schedule.applyAsDouble(step),
              step);
      if (Double.isNaN(reported) || (recipe.schedule == null && recipe.rateScale == 1)) {
        reported = group.rate;
      }
    }
    return reported;
  }

  private void enter() {
    checkUsable();
    int entered = 0;
    try {
      for (; entered < guarded.length; entered++) {
        guarded[entered].enter();
      }
    } finally {
      if (entered < guarded.length) {
        leave(entered);
      }
    }
  }

  private void leave(int entered) {
    for (int i = 0; i < entered; i++) {
      guarded[i].leave();
    }
  }
}
