package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Routine;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A group whose rule is a {@link Routine}. Each tensor is finished before the next is begun, which
 * keeps it in cache. Threads take small tensors whole, and share the stages of large ones.
 */
final class StagedGroup extends StepGroup implements Workers.Job {
  /** Every thread has scratch memory for a tensor that is taken whole. */
  private static final int LONGEST_WHOLE = 1 << 18;

  private static final int TASKS_PER_THREAD = 8;

  /**
   * How the group's tensors in a plan are divided between threads.
   *
   * @param like any of them
   * @param batches of tensors that are taken whole, one for each task
   * @param work of those
   */
  private record Division(
      Plan plan, Tensor like, List<Tensor> shared, List<List<Tensor>> batches, long work) {}

  private final Sites sites;

  /** One for each site. */
  private final Routine[] routines;

  private Division division;

  // Of the coming step.
  private Now now = now(0, 1);
  private boolean accumulated;
  private boolean zeroes;

  @SuppressWarnings("NullAway.Init") // The first step makes the division.
  StagedGroup(Recipe recipe, Tensor like, Sites sites) {
    super(recipe, like);
    this.sites = sites;
    this.routines = new Routine[sites.all.length];
  }

  @Override
  void prepareToUpdate(Plan plan, double gain, double norm, boolean accumulated, boolean zeroes) {
    this.now = now(norm, gain);
    this.accumulated = accumulated;
    this.zeroes = zeroes && !accumulated;
    if (division == null || division.plan != plan) {
      division = divide(plan);
    }
    for (int i = sites.workers.threadsFor(division.work) - 1; i >= 0; i--) {
      makeRoutine(i, division.like);
    }
  }

  private void makeRoutine(int site, Tensor like) {
    sites.all[site].serve(this, like);
    routines[site] = recipe.formula.routine(now, sites.all[site]);
  }

  /** Also reserves all scratch memory. */
  private Division divide(Plan plan) {
    List<Tensor> own = new ArrayList<>();
    for (int i = 0; i < plan.tensors.length; i++) {
      if (plan.groupOf[i] == this) {
        own.add(plan.tensors[i]);
      }
    }
    Tensor like = own.get(0);
    own.removeIf(tensor -> tensor.weights.length == 0);
    makeRoutine(0, like);
    long[] work = own.stream().mapToLong(tensor -> reserve(0, tensor)).toArray();
    long total = Arrays.stream(work).sum();
    int threads = sites.workers.threadsFor(total);
    List<Tensor> shared = new ArrayList<>();
    List<List<Tensor>> batches = new ArrayList<>();
    long wholeWork = 0;
    for (int i = 0; i < work.length; i++) {
      Tensor tensor = own.get(i);
      // Scratch memory may follow the state among a loop's operands.
      sites.workers.reserve(
          sites.all.length, tensor.weights.type, tensor.weights.length, tensor.state.length + 1);
      boolean isSmall = tensor.weights.length <= LONGEST_WHOLE && work[i] <= total / threads / 4;
      if (isSmall || sites.workers.threadsFor(work[i]) == 1) {
        if (wholeWork >= batches.size() * (total / threads / TASKS_PER_THREAD)) {
          batches.add(new ArrayList<>());
        }
        batches.get(batches.size() - 1).add(tensor);
        wholeWork += work[i];
      } else {
        shared.add(tensor);
      }
    }
    for (int site = 1; site < sites.workers.threadsFor(wholeWork); site++) {
      makeRoutine(site, like);
      for (List<Tensor> batch : batches) {
        for (Tensor tensor : batch) {
          reserve(site, tensor);
        }
      }
    }
    return new Division(plan, like, shared, batches, wholeWork);
  }

  private long reserve(int site, Tensor tensor) {
    sites.all[site].serve(this, tensor);
    sites.all[site].reserveNorms();
    return routines[site].reserve();
  }

  Memory gradientOf(Tensor tensor) {
    return tensor.source(accumulated).values();
  }

  /** A loop for operands like these of a tensor; {@code isLast} if it may clear the gradient. */
  Stage stage(
      Tensor tensor, Step scalars, Memory first, Memory second, Memory[] state, boolean isLast) {
    long flags = flags(now);
    long form = Loop.layout(first, second, state) | (isLast && zeroes ? Form.ZEROES : 0);
    if (first == gradientOf(tensor) || second == gradientOf(tensor)) {
      form |= flags & ~Form.FLUSHES;
    }
    double[] own = new double[state.length];
    for (int i = 0; i < state.length; i++) {
      int place = Arrays.asList(tensor.state).indexOf(state[i]);
      own[i] = place < 0 ? first.type.minValue : thresholds[place];
      form |= place >= 0 && scalars.writes(2) ? flags & Form.FLUSHES : 0;
    }
    return new Stage(Loop.of(scalars, form), scalars, adjustments(now, own));
  }

  @Override
  void update(Tensor tensor, int at, Memory gradient, int gradientAt, int count, Tiles tiles) {}

  @Override
  void finishUpdate(Workers workers) {
    sites.run(this, division.batches.size(), division.work);
    step(division.shared, 0, workers.callersTiles(), true);
  }

  @Override
  public void run(int batch, Tiles tiles) {
    step(division.batches.get(batch), sites.numberOf(tiles), tiles, false);
  }

  @Override
  public boolean admitsHelper() {
    return division.plan.admitsHelper();
  }

  private void step(List<Tensor> tensors, int site, Tiles tiles, boolean isHelped) {
    sites.all[site].setThreads(tiles, isHelped);
    for (int i = 0; i < tensors.size(); i++) {
      sites.all[site].serve(this, tensors.get(i));
      routines[site].run();
      Average average = tensors.get(i).average;
      if (average != null) {
        Memory weights = average.tensor.weights;
        sites.all[site].run(
            average.following(), average.values, weights, Memory.NONE, weights.length);
      }
    }
  }
}
