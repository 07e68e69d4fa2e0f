package dev.lanestep.internal.step;

import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.State;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** An optimizer's run: its model, its rates, its pending micro-batches and its count of steps. */
public final class Training {
  /** Makes what a step returns, before anything is written. */
  public interface Outcome<R> {
    R of(double norm, double rate, boolean applies, @Nullable String fault);
  }

  public final Model model;
  public final Rates rates;
  public final Accumulation accumulation = new Accumulation();
  public final Evaluation evaluation = new Evaluation(this);
  public final @Nullable Averaging averaging;

  private final Engine engine;
  private final AtomicLong steps = new AtomicLong();

  /** Whether a load failed partway, leaving a mixture of two runs. */
  private boolean partlyLoaded;

  /** One for each member. */
  private final List<WeightsMark> marks;

  private long marksChecked;

  /** The members of the last step, if it measured their gradients. */
  private @Nullable Selection measured;

  public Training(
      List<Member> members,
      List<WeightsMark> marks,
      Engine engine,
      LongToDoubleFunction schedule,
      Workers workers,
      @Nullable Averaging averaging) {
    this.model = new Model(members, workers, engine.zeroes());
    this.rates = new Rates(schedule);
    this.engine = engine;
    this.marks = marks;
    this.averaging = averaging;
  }

  /** Any thread may ask at any time. */
  public long steps() {
    return steps.get();
  }

  /** Refuses to go on until {@link #endLoad}, with this count of steps. */
  public void beginLoad(long count) {
    for (int i = 0; i < model.members.size(); i++) {
      Average average = model.members.get(i).tensor.average;
      if (average != null) { // One that the file lacks stays as far behind as it is.
        average.shift(count - steps());
      }
    }
    partlyLoaded = true;
    measured = null;
  }

  /** Says that a member's weights, state and average have all been read. */
  public void endLoad(Member member) {
    markOf(member).endLoad();
    member.replacements = markOf(member).replacements();
  }

  public void endLoad(long count) {
    steps.setRelease(count);
    partlyLoaded = false;
  }

  /** Refuses a mixture of two runs. */
  public void checkWhole() {
    if (partlyLoaded) {
      throw new IllegalStateException("a load failed partway; load a checkpoint before going on");
    }
    for (int i = 0; i < marks.size(); i++) {
      Member member = model.members.get(i);
      marks.get(i).checkWhole(member.tensor);
      if (member.replacements != marks.get(i).replacements() && remembersWeights(member)) {
        throw new IllegalStateException(
            "Weights.load has replaced "
                + member.tensor
                + ", but its average is still of the old weights;"
                + " call resetState for each loaded parameter, or load a checkpoint");
      }
    }
  }

  private boolean remembersWeights(Member member) {
    return member.tensor.average != null
        || (model.steps(member) > 0
            && member.recipe.formula.state().stream().anyMatch(State::startsAsWeights));
  }

  /** Refuses a call that would compute on the averaged weights, or be undone when they go. */
  public void checkNotAveraged() {
    if (evaluation.isOpen()) {
      throw WeightsMark.inUse("the averaged weights");
    }
    for (int i = 0; i < marks.size(); i++) {
      marks.get(i).checkNotAveraged(model.members.get(i).tensor);
    }
  }

  /** Both checks, which as a rule costs no look at each member. */
  void checkTrainable() {
    long marksSet = WeightsMark.marksSet();
    if (marksChecked != marksSet || partlyLoaded || evaluation.isOpen()) {
      checkWhole();
      checkNotAveraged();
      for (int i = 0; i < marks.size(); i++) {
        model.members.get(i).replacements = marks.get(i).replacements();
      }
      marksChecked = marksSet;
    }
  }

  public WeightsMark markOf(Member member) {
    return marks.get(member.index);
  }

  /** Whether only a load of every parameter can make this one run again. */
  public boolean isPartlyLoaded() {
    return partlyLoaded;
  }

  public double gradientNorm(Member member) {
    return measured == null ? Double.NaN : measured.keptNorm(member);
  }

  public void accumulate(double weight) {
    checkTrainable();
    Selection all = model.selectAll();
    Selection frozen = model.frozen();
    enter(all, frozen);
    try {
      accumulation.add(all.plan, weight, engine);
      if (engine.zeroes()) {
        frozen.plan.run(Plan.Pass.CLEAR, false, false);
      }
    } finally {
      all.leave();
      frozen.leave();
    }
  }

  /** Steps on the members that were used, or if that is null on all. It may reorder them. */
  public <R> R step(Member @Nullable [] used, Outcome<R> outcome) {
    checkTrainable();
    boolean flush = accumulation.used && accumulation.total == 0;
    Selection chosen = used == null || flush ? model.selectAll() : model.select(used);
    Selection frozen = model.frozen();
    enter(chosen, frozen);
    try {
      if (flush) {
        accumulation.guard.check(model.members);
        return outcome.of(Double.NaN, Double.NaN, false, null);
      }
      return step(chosen, frozen, outcome);
    } finally {
      chosen.dropUnusedState();
      chosen.leave();
      frozen.leave();
    }
  }

  private <R> R step(Selection chosen, Selection frozen, Outcome<R> outcome) {
    Plan plan = chosen.plan;
    boolean accumulated = accumulation.used;
    double rate = rates.assign(plan.groups, steps());
    double scale = accumulated ? 1 / (accumulation.total * accumulation.scale) : 1;
    chosen.allocateState();
    Engine.Decision decision =
        engine.decide(plan, scale, accumulated, accumulation.measuredBy == plan);
    boolean applies = decision.fault() == null;
    R result = outcome.of(decision.norm(), rate, applies, decision.fault());
    if (applies && averaging != null) {
      averaging.prepare(plan, accumulated, steps());
    }
    chosen.keepNorms(scale);
    Selection withNorms = Double.isNaN(decision.norm()) && !engine.needsNorm(plan) ? null : chosen;
    if (measured != withNorms) { // Under G1, storing a reference is not free.
      measured = withNorms;
    }
    engine.apply(plan, decision);
    if (applies) {
      for (StepGroup group : plan.groups) {
        group.recipe.noteStep(group.rate, Math.min(decision.norm(), engine.clipNorm()));
      }
      chosen.countStep();
      steps.setRelease(steps() + 1);
    }
    accumulation.drop();
    if (engine.zeroes() && !(applies && accumulated)) {
      frozen.plan.run(Plan.Pass.CLEAR, false, false);
    }
    return result;
  }

  public void setFrozen(Member[] members, boolean frozen) {
    Member[] changing =
        Arrays.stream(members).filter(member -> member.isFrozen() != frozen).toArray(Member[]::new);
    if (changing.length > 0 && accumulation.total > 0) {
      throw new IllegalStateException(
          changing[0].tensor + " cannot be frozen or unfrozen between accumulate and step");
    } else if (changing.length > 0 && accumulation.used) {
      accumulation.guard.noteFreezing(model.members, changing, frozen);
    }
    for (Member member : changing) {
      model.set(member, model.steps(member), frozen);
    }
  }

  public void resetState(Member member) {
    model.set(member, 0, member.isFrozen());
    member.tensor.average = null;
  }

  private static void enter(Selection first, Selection second) {
    first.enter();
    boolean entered = false;
    try {
      second.enter();
      entered = true;
    } finally {
      if (!entered) {
        first.leave();
      }
    }
  }
}
