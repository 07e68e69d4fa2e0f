package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AddScaledStep;
import dev.lanestep.kernel.derived.DotsStep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs passes over vectors of one length. A pass does all its work on a chunk before it goes on to
 * the next, so it fetches each vector from memory once. The cut into tasks depends on the length
 * alone, and their sums are added in order, so threads change no bit.
 */
final class Passes {
  private static final int MAX_TASKS = 64;

  /** Work on one chunk. */
  interface Work {
    void run(int at, int count, Task task, Tiles tiles);
  }

  /** What the chunks of one task share. */
  static final class Task {
    final double[] scratch;
    double[] sums = {};
    private final Memory columns;

    private Task(int scratchLength) {
      scratch = new double[Math.max(128, scratchLength)];
      columns = Memory.ofArray("", scratch);
    }
  }

  private final int length;
  private final Workers workers;
  private final Task[] tasks;

  Passes(int length, int scratchLength, int threads) {
    this.length = length;
    workers = Workers.ofAtMost(threads);
    tasks = new Task[Math.min(MAX_TASKS, Chunks.count(length))];
    Arrays.setAll(tasks, unused -> new Task(scratchLength));
  }

  Pass forwards() {
    return new Pass(false);
  }

  /** A pass that starts with what the last one left in the cache. */
  Pass backwards() {
    return new Pass(true);
  }

  /** A list of work, to be run once. */
  final class Pass implements Workers.Job {
    private final List<Work> works = new ArrayList<>();
    private final boolean backwards;
    private int width;

    private Pass(boolean backwards) {
      this.backwards = backwards;
    }

    void add(Work work) {
      works.add(work);
    }

    /** Adds an elementwise loop. */
    void add(Step step, double[] first, double[] second, double[]... others) {
      Memory one = Memory.ofArray("", first);
      Memory two = Memory.ofArray("", second);
      Memory[] state = memories(others);
      Loop loop = Loop.of(step, Loop.layout(one, two, state));
      add(
          (at, count, task, tiles) ->
              loop.run(step, Adjustments.NONE, one, at, two, at, state, count, tiles));
    }

    void setScaled(double[] target, double[] source, double scale) {
      add(new AddScaledStep(false, 0, scale), target, source);
    }

    /** {@code target = source + keep target}. */
    void addTo(double[] target, double keep, double[] source) {
      add(new AddScaledStep(true, keep, 1), target, source);
    }

    void clear(double[] target) {
      add((at, count, task, tiles) -> Arrays.fill(target, at, at + count, 0));
    }

    /** Returns the place of the first of so many new sums. */
    int reserve(int sums) {
      width += sums;
      return width - sums;
    }

    /** Adds the sums ac, ad, bc and bd, and returns the place of the first. */
    int dots(double[] a, double[] b, double[] c, double[] d) {
      return dots(a, memories(b, c, d));
    }

    /** Adds the sums vc and vd for each v of an even number of vectors. */
    void dots(List<double[]> vectors, double[] c, double[] d) {
      for (int at = 0; at < vectors.size(); at += 4) {
        double[] b = vectors.get(at + 1);
        dots(
            vectors.get(at),
            at + 2 == vectors.size()
                ? memories(b, c, d)
                : memories(b, c, d, vectors.get(at + 2), vectors.get(at + 3)));
      }
    }

    private int dots(double[] a, Memory[] state) {
      Step step = new DotsStep(/* wide= */ state.length > 3);
      int sums = 2 * (state.length - 1);
      int place = reserve(sums);
      Memory first = Memory.ofArray("", a);
      Loop loop = Loop.of(step, Loop.layout(first, first, state));
      add(
          (at, count, task, tiles) -> {
            loop.run(step, Adjustments.NONE, first, at, task.columns, 0, state, count, tiles);
            for (int i = 0; i < sums; i++) {
              task.sums[place + i] += task.scratch[i];
            }
          });
      return place;
    }

    /** Does the work, and returns its sums. */
    double[] run() {
      double[] totals = new double[width];
      for (Task task : tasks) {
        task.sums = task.sums.length < width ? new double[width] : task.sums;
        Arrays.fill(task.sums, 0, width, 0);
      }
      workers.run(this, tasks.length, 4L * length * works.size());
      for (Task task : tasks) {
        for (int i = 0; i < width; i++) {
          totals[i] += task.sums[i];
        }
      }
      return totals;
    }

    @Override
    public void run(int turn, Tiles tiles) {
      int task = backwards ? tasks.length - 1 - turn : turn;
      int chunks = Chunks.count(length);
      for (int chunk = chunks * task / tasks.length;
          chunk < chunks * (task + 1) / tasks.length;
          chunk++) {
        int at = start(chunk);
        int count = start(chunk + 1) - at;
        for (int i = 0; i < works.size(); i++) {
          works.get(i).run(at, count, tasks[task], tiles);
        }
      }
    }

    @Override
    public boolean admitsHelper() {
      return true;
    }
  }

  /** Chunks start on the cache lines of floats, and those of doubles start 6 elements sooner. */
  private int start(int chunk) {
    int start = Chunks.start(chunk, length);
    return start == 0 || start == length ? start : start - 6;
  }

  private static Memory[] memories(double[]... arrays) {
    Memory[] memories = new Memory[arrays.length];
    Arrays.setAll(memories, i -> Memory.ofArray("", arrays[i]));
    return memories;
  }
}
