package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Some tensors as one list of chunks, so that threads share small and large ones alike, and the
 * passes over it. A pass allocates nothing that it cannot do without.
 */
public final class Plan implements Workers.Job {
  /** Threads claim tasks: enough of them to share evenly, each long enough to stream. */
  private static final int TASKS_PER_THREAD = 8;

  private static final int MIN_TASK_ELEMENTS = 4096;
  private static final int MAX_TASK_ELEMENTS = 1 << 18;

  enum Pass {
    MEASURE,
    ACCUMULATE,
    ACCUMULATE_AND_MEASURE,
    UPDATE,
    CLEAR
  }

  final Tensor[] tensors;

  /** The group of each tensor, and each of those once. */
  final StepGroup[] groupOf;

  final StepGroup[] groups;

  /**
   * The norm or bound of each chunk, as last measured, and where each tensor's chunks start in
   * that.
   */
  final double[] norms;

  final int[] firstChunk;

  final Workers workers;

  private final long[] firstElement;
  private final long work;
  private final int tasks;
  private final long taskElements;
  private boolean canVanish;

  // Of the pass under way.
  private Pass pass = Pass.MEASURE;
  private boolean accumulated;
  private boolean zeroes;

  Plan(Tensor[] tensors, StepGroup[] groupOf, StepGroup[] groups, Workers workers) {
    this.tensors = tensors;
    this.groupOf = groupOf;
    this.groups = groups;
    this.workers = workers;
    firstChunk = new int[tensors.length + 1];
    firstElement = new long[tensors.length + 1];
    long total = 0;
    boolean vanishing = false;
    for (int i = 0; i < tensors.length; i++) {
      int size = tensors[i].gradient.size();
      firstChunk[i + 1] = firstChunk[i] + Chunks.count(size);
      firstElement[i + 1] = firstElement[i] + size;
      total += size * (1 + 2L * tensors[i].state.length); // Measured: Adam costs five of SGD.
      vanishing |= tensors[i].canVanish();
    }
    work = total;
    canVanish = vanishing;
    norms = new double[firstChunk[tensors.length]];
    int threads = workers.threadsFor(work);
    long share =
        threads == 1
            ? MAX_TASK_ELEMENTS
            : firstElement[tensors.length] / threads / TASKS_PER_THREAD;
    taskElements = Math.max(MIN_TASK_ELEMENTS, Math.min(MAX_TASK_ELEMENTS, share));
    long elements = firstElement[tensors.length];
    tasks =
        elements <= taskElements
            ? Long.signum(elements)
            : (int) ((elements - 1) / taskElements + 1);
    for (Tensor tensor : tensors) {
      reserveTiles(tensor, threads);
    }
  }

  /**
   * Makes a plan of one chunk serve another tensor of one chunk, which is quicker than a new plan.
   */
  void replaceOnly(Tensor tensor, StepGroup group) {
    reserveTiles(tensor, 1);
    tensors[0] = tensor;
    if (groupOf[0] != group) {
      groups[0] = group;
      groupOf[0] = group;
    }
    firstElement[1] = tensor.gradient.size();
    canVanish = tensor.canVanish();
  }

  void reserveTiles(Tensor tensor, int threads) {
    workers.reserve(threads, tensor.weights.type, tensor.weights.length, tensor.state.length);
  }

  /** Throws unless this thread can use all the memory. */
  public void checkReachable() {
    String obstacle = obstacle();
    if (obstacle != null) {
      throw new IllegalStateException(obstacle);
    }
  }

  private @Nullable String obstacle() {
    for (int i = 0; canVanish && i < tensors.length; i++) {
      String obstacle = tensors[i].obstacle();
      if (obstacle != null) {
        return obstacle;
      }
    }
    return null;
  }

  /**
   * Runs a pass whose loops the groups have prepared.
   *
   * @param accumulated whether to read the sums of micro-batches, rather than the gradients
   * @param zeroes whether gradients are cleared once they are read
   */
  void run(Pass pass, boolean accumulated, boolean zeroes) {
    this.accumulated = accumulated;
    this.zeroes = zeroes;
    if (norms.length == 1 && tensors.length == 1) {
      visit(pass, 0, 0, 1, workers.callersTiles());
    } else {
      this.pass = pass;
      workers.run(this, tasks, work);
    }
  }

  @Override
  public boolean admitsHelper() {
    return obstacle() == null;
  }

  /** A task has the chunks that start in its share of the elements. */
  @Override
  public void run(int task, Tiles tiles) {
    long begin = task * taskElements;
    long end = begin + taskElements;
    int found = Arrays.binarySearch(firstElement, begin); // Which may skip only empty tensors.
    for (int i = found >= 0 ? found : -found - 2;
        i < tensors.length && firstElement[i] < end;
        i++) {
      int from = Chunks.count((int) Math.max(0, begin - firstElement[i]));
      int to = Chunks.count((int) (Math.min(end, firstElement[i + 1]) - firstElement[i]));
      if (from < to) {
        visit(pass, i, from, to, tiles);
      }
    }
  }

  private void visit(Pass pass, int i, int from, int to, Tiles tiles) {
    Tensor tensor = tensors[i];
    Gradient gradient = tensor.gradient;
    Gradient source = tensor.source(accumulated);
    if (pass == Pass.UPDATE && tensor.average != null) {
      tensor.average.update(source, from, to, groupOf[i], tiles);
    } else if (pass == Pass.UPDATE) {
      source.update(tensor, from, to, groupOf[i], tiles);
    } else if (pass == Pass.ACCUMULATE) {
      gradient.accumulate(source, from, to, groupOf[i], tiles);
    } else if (pass != Pass.CLEAR) {
      // Only an updater yields updates, and it neither clips by the norm nor reports it.
      boolean onlyChecks = tensor.yieldsUpdate && !groupOf[i].recipe.formula.usesNorm();
      for (int chunk = from; chunk < to; chunk++) {
        if (pass == Pass.ACCUMULATE_AND_MEASURE) {
          gradient.accumulate(source, chunk, chunk + 1, groupOf[i], tiles);
        }
        norms[firstChunk[i] + chunk] =
            onlyChecks ? source.bound(chunk, tiles) : source.norm(chunk, tiles);
      }
    }
    if (pass == Pass.CLEAR
        || (zeroes && (gradient.flags() & Form.ZEROES) == 0)) { // Else the loop has done it.
      gradient.clear(from, to);
    }
  }

  /** A hash of all gradients, or of a few of their elements; 0 if those are zeros. */
  long hashGradients(boolean whole) {
    long hash = 0;
    for (int i = 0; i < tensors.length; i += whole ? 1 : tensors.length / 8 + 1) {
      hash = tensors[i].gradient.hash(hash, whole);
    }
    return hash;
  }
}
