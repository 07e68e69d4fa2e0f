package dev.lanestep;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An optimizer's tensors, each with its own step count, and which of them are frozen. */
final class Model {
  final List<Tensor<?>> tensors;
  final int maxThreads;

  /** Scratch space for work outside a pass. */
  final Workspace workspace = new Workspace();

  /** Whether a load failed partway, leaving a mixture of two runs. */
  boolean partlyLoaded;

  // Positions, not tensors: a collector that came to them through a hash table would scatter them
  // and their arrays in memory, which slows a step on many small tensors.
  private final Map<String, Integer> positions = new HashMap<>();
  private @Nullable Passes passes;

  Model(List<Tensor<?>> tensors, int maxThreads) {
    this.tensors = tensors;
    this.maxThreads = maxThreads;
    for (Tensor<?> tensor : tensors) {
      positions.put(tensor.parameter.name(), positions.size());
      tensor.initializeState(workspace);
    }
    passes = plan();
  }

  Tensor<?> tensor(Parameter parameter) {
    Integer position = positions.get(parameter.name());
    if (position == null || tensors.get(position).parameter != parameter) {
      throw Arguments.refusal("%s was not added to this optimizer", parameter);
    }
    return tensors.get(position);
  }

  /** Sets a tensor's step count and whether it is frozen. */
  void set(Tensor<?> tensor, long steps, boolean frozen) {
    tensor.cohort = new Cohort(tensor.cohort.group, steps);
    tensor.frozen = frozen;
    passes = null; // Planned again on demand, so that many changes in a row cost one plan.
  }

  Passes passes() {
    if (passes == null) {
      passes = plan();
    }
    return passes;
  }

  private Passes plan() {
    record Key(Group group, long steps) {}
    Map<Key, Cohort> merged = new HashMap<>();
    List<Cohort> cohorts = new ArrayList<>();
    for (Tensor<?> tensor : tensors) {
      if (!tensor.frozen) {
        Key key = new Key(tensor.cohort.group, tensor.cohort.steps);
        if (merged.putIfAbsent(key, tensor.cohort) == null) {
          cohorts.add(tensor.cohort);
        }
        tensor.cohort = merged.getOrDefault(key, tensor.cohort);
      }
    }
    return new Passes(
        cohorts,
        new Sweep(tensors.stream().filter(tensor -> !tensor.frozen).toList(), maxThreads),
        new Sweep(tensors.stream().filter(tensor -> tensor.frozen).toList(), maxThreads));
  }
}
