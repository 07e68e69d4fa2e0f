package dev.lanestep;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An optimizer's tensors, each with its own step count, and which of them are frozen. */
final class Model {
  final List<Tensor<?>> tensors;
  final int maxThreads;
  final Buffers buffers = new Buffers();

  /** Scratch space for work outside a pass. */
  final Workspace workspace = new Workspace();

  /** Whether a load failed partway, leaving a mixture of two runs. */
  boolean partlyLoaded;

  // Positions, not tensors: a collector that came to them through a hash table would scatter them
  // and their arrays in memory, which slows a step on many small tensors.
  private final Map<String, Integer> positions = new HashMap<>();
  private final List<RowGradient<?>> rows = new ArrayList<>();
  private final Crew crew;
  private @Nullable Passes passes;
  private @Nullable Passes frozenPasses;

  Model(List<Tensor<?>> tensors, Crew crew) {
    this.tensors = tensors;
    this.crew = crew;
    this.maxThreads = crew.seats();
    for (Tensor<?> tensor : tensors) {
      positions.put(tensor.parameter.name(), positions.size());
      buffers.add(tensor.parameter, tensor.parameter.storage().slices());
      tensor.initializeState(workspace);
      if (tensor instanceof RowTensor<?> table && table.gradient.rows > 0) {
        rows.add(table.gradient);
      }
    }
    passes = plan();
  }

  /** Refuses parameters that do not make a model: unequal lengths, shared names, shared memory. */
  static void validate(List<Parameter> parameters) {
    Arguments.check(!parameters.isEmpty(), "there is nothing to optimize; add a parameter");
    Set<String> names = new HashSet<>();
    List<Claim> claims = new ArrayList<>();
    for (Parameter parameter : parameters) {
      Arguments.check(
          names.add(parameter.name()), "%s is added twice; names must be unique", parameter);
      Arguments.check(
          parameter.storage().gradientLength() == parameter.length(),
          "%s has %d weights but a gradient of length %d",
          parameter,
          parameter.length(),
          parameter.storage().gradientLength());
      claims.addAll(parameter.storage().claims(parameter));
    }
    Claim.checkDisjoint(claims);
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
    frozenPasses = null;
  }

  /** Keeps other threads out of the sparse gradients, or throws if one is in there. */
  void enterRows() {
    for (int i = 0; i < rows.size(); i++) {
      try {
        rows.get(i).enter();
      } catch (RuntimeException e) {
        rows.subList(0, i).forEach(RowGradient::leave);
        throw e;
      }
    }
  }

  void leaveRows() {
    for (int i = 0; i < rows.size(); i++) {
      rows.get(i).leave();
    }
  }

  Passes passes() {
    if (passes == null) {
      passes = plan();
    }
    return passes;
  }

  void clearFrozenGradients() {
    if (frozenPasses == null) {
      frozenPasses = new Passes(List.of(), sweep(true));
    }
    frozenPasses.clearGradients();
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
    return new Passes(cohorts, sweep(false));
  }

  private Sweep sweep(boolean frozen) {
    return new Sweep(
        tensors.stream().filter(tensor -> tensor.frozen == frozen).toList(), crew, buffers);
  }
}
