package dev.lanestep;

import java.util.List;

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
  private final Crew.Load load;

  Sweep(List<Tensor<?>> tensors, Crew crew, Buffers buffers) {
    int parts = 0;
    long total = 0;
    long work = 0;
    for (Tensor<?> tensor : tensors) {
      long elements = tensor.cost(0, tensor.parts());
      parts += tensor.parts();
      total += elements;
      work += elements * (1 + 2L * tensor.moments.size()); // Measured: Adam costs five of SGD.
    }
    int threads = crew.threadsFor(work);
    long share = threads == 1 ? total : total / threads / TASKS_PER_THREAD;
    long taskElements = Math.max(MIN_TASK_ELEMENTS, Math.min(MAX_TASK_ELEMENTS, share));
    this.tensors = tensors;
    this.crew = crew;
    this.tensorAt = new Tensor<?>[parts];
    this.partAt = new int[parts];
    this.taskStarts = new int[(int) (total / taskElements) + 2];
    int tasks = 0;
    int index = 0;
    long room = 0;
    for (Tensor<?> tensor : tensors) {
      for (int part = 0; part < tensor.parts(); part++) {
        if (room <= 0) {
          taskStarts[tasks++] = index;
          room = taskElements;
        }
        tensorAt[index] = tensor;
        partAt[index++] = part;
        room -= tensor.cost(part, part + 1);
      }
    }
    taskStarts[tasks] = parts;
    this.load = new Crew.Load(tasks, work, buffers::areReachable);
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

  /** Visits the parts one at a time, which keeps each in cache for a second loop. */
  void eachPart(Visit visit) {
    run(true, visit);
  }

  /** Visits as many parts at a time as possible, which keeps memory streaming. */
  void eachRun(Visit visit) {
    run(false, visit);
  }

  private void run(boolean singly, Visit visit) {
    crew.run(
        load,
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
