package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.rule.Site;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Step;
import java.util.Arrays;
import java.util.List;

/** One thread's site. Its fields stand in for closures, as a step may not allocate. */
@SuppressWarnings("NullAway.Init") // Each field is set by the call that needs it.
final class ThreadSite implements Site, Workers.Job {
  private static final int TASKS_PER_THREAD = 8;

  private final Sites sites;

  // By type.
  private final Scratch[] scratch = newScratch();
  private final Scratch[] local = newScratch();

  private StagedGroup group;
  private Tensor tensor;
  private Tiles tiles;
  private boolean isHelped;

  // Of the pass under way.
  private Task task;
  private int parts;
  private int tasks;

  // Of the last run or norm.
  private Stage stage;
  private Memory first;
  private Memory second;
  private Memory[] state;
  private int length;
  private double[] norms = {};

  private final Task runStage =
      (from, to, unused, own) -> {
        int at = Chunks.start(from, length);
        stage.run(first, at, second, at, state, Chunks.start(to, length) - at, own);
      };

  private final Task takeNorms =
      (from, to, unused, own) -> {
        for (int chunk = from; chunk < to; chunk++) {
          norms[chunk] = normOfChunk(first, chunk, length, own);
        }
      };

  ThreadSite(Sites sites) {
    this.sites = sites;
  }

  private static Scratch[] newScratch() {
    return Arrays.stream(ElementType.values()).map(Scratch::new).toArray(Scratch[]::new);
  }

  void serve(StagedGroup next, Tensor given) {
    if (group != next) { // Under G1, storing a reference is not free.
      group = next;
    }
    tensor = given;
  }

  /** Says whether tasks are shared, or all run by the thread that has these tiles. */
  void setThreads(Tiles own, boolean helped) {
    if (tiles != own) {
      tiles = own;
    }
    isHelped = helped;
  }

  /** Makes what {@link #norm} needs for the tensor. */
  void reserveNorms() {
    int chunks = Chunks.count(weights().length);
    norms = norms.length < chunks ? new double[chunks] : norms;
    Norms.in(weights());
    Norms.in(scratch().array(0));
  }

  @Override
  public List<Long> shape() {
    return tensor.shape;
  }

  @Override
  public Memory weights() {
    return tensor.weights;
  }

  @Override
  public Memory gradient() {
    return group.gradientOf(tensor);
  }

  @Override
  public Memory[] state() {
    return tensor.state;
  }

  @Override
  public Scratch scratch() {
    return scratch[weights().type.index];
  }

  @Override
  public void reserveLocal(int slot, int count) {
    for (ThreadSite site : sites.all) {
      site.local[weights().type.index].reserve(slot, count);
    }
  }

  @Override
  public Stage stage(Step scalars, Memory one, Memory two, Memory... others) {
    return group.stage(tensor, scalars, one, two, others, false);
  }

  @Override
  public Stage lastOnGradient(Step scalars, Memory one, Memory... others) {
    return group.stage(tensor, scalars, one, gradient(), others, true);
  }

  @Override
  public void share(int count, long work, Task shared) {
    int threads = isHelped ? sites.workers.threadsFor(work) : 1;
    if (threads == 1 || count <= 1) {
      shared.run(0, count, local[weights().type.index], tiles);
    } else {
      task = shared;
      parts = count;
      tasks = Math.min(count, threads * TASKS_PER_THREAD);
      sites.run(this, tasks, work);
    }
  }

  @Override
  public void run(int number, Tiles own) {
    task.run(
        (int) ((long) parts * number / tasks),
        (int) (parts * (number + 1L) / tasks),
        sites.all[sites.numberOf(own)].local[weights().type.index],
        own);
  }

  @Override
  public boolean admitsHelper() {
    return tensor.obstacle() == null;
  }

  @Override
  public void run(Stage elementwise, Memory one, Memory two, Memory[] others, int count) {
    if (!isHelped) {
      elementwise.run(one, 0, two, 0, others, count, tiles);
      return;
    }
    stage = elementwise;
    first = one;
    second = two;
    state = others;
    length = count;
    share(Chunks.count(count), count * (1 + 2L * others.length), runStage);
  }

  @Override
  public double norm(Memory values, int count) {
    if (count <= Chunks.MAX) {
      return normOfChunk(values, 0, count, tiles);
    }
    first = values;
    length = count;
    share(Chunks.count(count), count, takeNorms);
    return combine(norms, 0, Chunks.count(count));
  }

  @Override
  public double normOfChunk(Memory values, int chunk, int count, Tiles own) {
    return Norms.in(values).ofChunk(values, chunk, count, own);
  }

  @Override
  public void noteMove(double norm) {
    group.recipe.noteMove(norm);
  }

  @Override
  public double combine(double[] each, int from, int to) {
    return Norms.combine(each, from, to);
  }
}
