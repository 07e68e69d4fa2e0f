package dev.lanestep;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The parts of some tensors as one list, so that threads share small and large ones alike. */
final class Sweep {
  /** Threads claim runs of parts: enough runs to share evenly, each long enough to stream. */
  private static final int TASKS_PER_THREAD = 8;

  private static final int MIN_TASK_ELEMENTS = 4096;
  private static final int MAX_TASK_ELEMENTS = 1 << 18;

  interface Visit {
    /**
     * Visits parts {@code from} to {@code to} of a tensor; the first has this index in the list.
     */
    void visit(int index, Tensor<?> tensor, int from, int to, Workspace workspace);
  }

  final List<Tensor<?>> tensors;
  private final Tensor<?>[] tensorAt;
  private final int[] partAt;
  private final int[] taskStarts;
  private final Crew crew;

  Sweep(List<Tensor<?>> tensors, int maxThreads) {
    long total = 0;
    long work = 0;
    for (Tensor<?> tensor : tensors) {
      long elements = tensor.cost(0, tensor.parts());
      total += elements;
      work += elements * (1 + 2L * tensor.moments.size()); // Measured: Adam costs five of SGD.
    }
    this.crew = new Crew(maxThreads, work);
    long share = crew.threads() == 1 ? total : total / crew.threads() / TASKS_PER_THREAD;
    long taskElements = Math.max(MIN_TASK_ELEMENTS, Math.min(MAX_TASK_ELEMENTS, share));
    List<Tensor<?>> owners = new ArrayList<>();
    IntStream.Builder parts = IntStream.builder();
    IntStream.Builder starts = IntStream.builder();
    long room = 0;
    for (Tensor<?> tensor : tensors) {
      for (int part = 0; part < tensor.parts(); part++) {
        if (room <= 0) {
          starts.add(owners.size());
          room = taskElements;
        }
        owners.add(tensor);
        parts.add(part);
        room -= tensor.cost(part, part + 1);
      }
    }
    this.tensors = tensors;
    this.tensorAt = owners.toArray(new Tensor<?>[0]);
    this.partAt = parts.build().toArray();
    this.taskStarts = starts.add(owners.size()).build().toArray();
  }

  int size() {
    return partAt.length;
  }

  Tensor<?> tensor(int index) {
    return tensorAt[index];
  }

  int part(int index) {
    return partAt[index];
  }

  /**
   * Visits every part once, on as many threads as help.
   *
   * @param singly one part a visit, which keeps it in cache for a second loop; otherwise as many as
   *     possible, which keeps memory streaming
   */
  void run(boolean singly, Visit visit) {
    crew.run(
        taskStarts.length - 1,
        (task, workspace) -> {
          int end = taskStarts[task + 1];
          for (int i = taskStarts[task], next; i < end; i = next) {
            next = i + 1;
            while (!singly && next < end && partAt[next] != 0) {
              next++;
            }
            visit.visit(i, tensorAt[i], partAt[i], partAt[i] + next - i, workspace);
          }
        });
  }
}
