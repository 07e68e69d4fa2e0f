package dev.lanestep.contract;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A tensor of a trainer that keeps its own state, as an {@link dev.lanestep.Updater} needs it. */
final class Owned {
  final Guarded weights;
  final Guarded gradient;
  final List<Guarded> state = new ArrayList<>();
  private final String name;

  /** With an odd length, its arrays of state start at different offsets. */
  Owned(String name, Setup setup, double[] initial) {
    this.name = name;
    this.weights = memory(setup, initial.length, 3);
    this.gradient = memory(setup, initial.length, 10);
    weights.write(initial);
    for (String moment : setup.stateNames()) {
      Guarded array = memory(setup, initial.length, 4 + state.size() * (initial.length % 2));
      array.region.fill(setup.spec().initialState(moment));
      state.add(array);
    }
  }

  Operands operands() {
    return Operands.of(name, weights.span(), gradient.span(), stateSpans());
  }

  Operands withoutWeights() {
    return Operands.withoutWeights(name, gradient.span(), stateSpans());
  }

  Span[] stateSpans() {
    return state.stream().map(Guarded::span).toArray(Span[]::new);
  }

  /** Every array of state, end to end. */
  double[] readState() {
    return state.stream().flatMapToDouble(array -> Arrays.stream(array.read())).toArray();
  }

  /** The weights and the state. */
  double[][] snapshot() {
    return new double[][] {weights.read(), readState()};
  }

  private static Guarded memory(Setup setup, int length, int margin) {
    return new Guarded(setup.storage().type(), setup.storage().layout(), length, margin);
  }
}
