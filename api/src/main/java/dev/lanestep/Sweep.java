package dev.lanestep;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The parts of some tensors as one list, so that many small tensors cost what one large one does.
 */
final class Sweep {
  /** Threads claim runs of parts of about this many elements. */
  private static final int TASK_ELEMENTS = 4096;

  /** A thread saves more than it costs to wake only with this many elements to itself. */
  private static final int ELEMENTS_PER_THREAD = 24_576;

  interface Visit {
    void visit(int index, Tensor<?> tensor, int part, Workspace workspace);
  }

  final List<Tensor<?>> tensors;
  private final Tensor<?>[] tensorAt;
  private final int[] partAt;
  private final int[] taskStarts;
  private final Crew crew;

  Sweep(List<Tensor<?>> tensors, int maxThreads) {
    List<Tensor<?>> owners = new ArrayList<>();
    IntStream.Builder parts = IntStream.builder();
    IntStream.Builder starts = IntStream.builder();
    long elements = 0;
    long nextTaskAt = 0;
    for (Tensor<?> tensor : tensors) {
      for (int part = 0; part < tensor.parts(); part++) {
        if (elements >= nextTaskAt) {
          starts.add(owners.size());
          nextTaskAt = elements + TASK_ELEMENTS;
        }
        owners.add(tensor);
        parts.add(part);
        elements += tensor.cost(part);
      }
    }
    this.tensors = tensors;
    this.tensorAt = owners.toArray(new Tensor<?>[0]);
    this.partAt = parts.build().toArray();
    this.taskStarts = starts.add(owners.size()).build().toArray();
    this.crew = new Crew((int) Math.max(1, Math.min(maxThreads, elements / ELEMENTS_PER_THREAD)));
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

  /** Visits every part once, on as many threads as help. */
  void run(Visit visit) {
    crew.run(
        taskStarts.length - 1,
        (task, workspace) -> {
          for (int i = taskStarts[task]; i < taskStarts[task + 1]; i++) {
            visit.visit(i, tensorAt[i], partAt[i], workspace);
          }
        });
  }
}
