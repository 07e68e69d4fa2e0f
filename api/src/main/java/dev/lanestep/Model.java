package dev.lanestep;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** All tensors as one list of chunks, and the passes that an optimizer makes over it. */
final class Model {
  /** Threads claim runs of chunks of about this many elements. */
  private static final int TASK_ELEMENTS = 4096;

  /** A thread saves more than it costs to wake only with this many elements to itself. */
  private static final int ELEMENTS_PER_THREAD = 24_576;

  private record Chunk(Tensor<?> tensor, int at, int length) {}

  private interface Visit {
    void visit(int index, Chunk chunk, Workspace workspace);
  }

  final List<Tensor<?>> tensors;
  private final Chunk[] chunks;
  private final int[] taskStarts;
  private final double[] norms;
  private final double lowestLimit;
  private final Crew crew;

  Model(List<Tensor<?>> tensors, int maxThreads) {
    this.tensors = tensors;
    List<Chunk> cut = new ArrayList<>();
    IntStream.Builder starts = IntStream.builder();
    long elements = 0;
    long nextTaskAt = 0;
    for (Tensor<?> tensor : tensors) {
      int length = tensor.parameter.length();
      for (int i = 0; i < Chunks.count(length); i++) {
        if (elements >= nextTaskAt) {
          starts.add(cut.size());
          nextTaskAt = elements + TASK_ELEMENTS;
        }
        cut.add(new Chunk(tensor, Chunks.start(i), Chunks.length(i, length)));
        elements += Chunks.length(i, length);
      }
    }
    chunks = cut.toArray(new Chunk[0]);
    taskStarts = starts.add(chunks.length).build().toArray();
    norms = new double[chunks.length];
    lowestLimit = tensors.stream().mapToDouble(tensor -> tensor.gradientLimit).min().orElse(0);
    crew = new Crew((int) Math.max(1, Math.min(maxThreads, elements / ELEMENTS_PER_THREAD)));
    for (Chunk chunk : chunks) {
      chunk.tensor.initialize(chunk.at, chunk.length, workspace());
    }
  }

  Workspace workspace() {
    return crew.workspace();
  }

  /**
   * Adds the gradients to the accumulators, and if asked measures each chunk while it is cached.
   */
  void accumulate(double keep, double share, boolean measure, boolean clear) {
    sweep(
        (index, chunk, workspace) -> {
          chunk.tensor.accumulate(chunk.at, chunk.length, keep, share);
          if (clear) {
            chunk.tensor.clearGradient(chunk.at, chunk.length);
          }
          if (measure) {
            norms[index] = chunk.tensor.norm(chunk.at, chunk.length, true, workspace);
          }
        });
  }

  /** Reads the gradients, or the accumulators, for {@link #norm} and {@link #findFault}. */
  void measure(boolean accumulated) {
    sweep(
        (index, chunk, workspace) ->
            norms[index] = chunk.tensor.norm(chunk.at, chunk.length, accumulated, workspace));
  }

  /** The norm of what was last measured. */
  double norm() {
    return Norms.combine(norms);
  }

  /** Describes a measured gradient that is not finite or, times {@code gain}, is past its limit. */
  @Nullable String findFault(double norm, double gain, boolean accumulated) {
    // No element exceeds a norm, so a small one clears them all; the half allows for its rounding.
    if (norm * gain <= lowestLimit / 2) {
      return null;
    }
    boolean finite = Double.isFinite(norm);
    for (int i = 0; i < chunks.length; i++) {
      Tensor<?> tensor = chunks[i].tensor;
      double limit =
          finite ? Math.min(tensor.gradientLimit / gain, Double.MAX_VALUE) : Double.MAX_VALUE;
      int index =
          norms[i] <= limit / 2
              ? -1
              : tensor.indexPast(chunks[i].at, chunks[i].length, accumulated, limit);
      if (index >= 0) {
        double value = tensor.gradientAt(index, accumulated);
        String fault =
            String.format(
                Locale.ROOT,
                "%s: the gradient at index %d is %.6g",
                tensor.parameter,
                index,
                finite ? value * gain : value);
        return finite
            ? fault
                + ", past the limit of "
                + tensor.gradientLimit
                + " for "
                + tensor.cohort.rule.name()
            : fault;
      }
    }
    return finite ? null : "the norm of the gradients is past the range of a double";
  }

  void update(boolean accumulated, boolean clear) {
    sweep(
        (index, chunk, workspace) -> {
          chunk.tensor.update(chunk.at, chunk.length, accumulated, workspace);
          if (clear) {
            chunk.tensor.clearGradient(chunk.at, chunk.length);
          }
        });
  }

  void clearGradients() {
    sweep((index, chunk, workspace) -> chunk.tensor.clearGradient(chunk.at, chunk.length));
  }

  private void sweep(Visit visit) {
    crew.run(
        taskStarts.length - 1,
        (task, workspace) -> {
          for (int i = taskStarts[task]; i < taskStarts[task + 1]; i++) {
            visit.visit(i, chunks[i], workspace);
          }
        });
  }
}
