package dev.lanestep.fuzz;

import java.io.Serializable;

/** One thing that a trainer does. Any sequence of calls is a valid scenario. */
public sealed interface Call extends Serializable {
  /** Overwrites all weights. */
  record SetWeights(Values values, int seed) implements Call {}

  /** Overwrites all gradients. */
  record Backward(Values values, int seed) implements Call {}

  /** Takes the gradients as a micro-batch. */
  record Accumulate(double weight) implements Call {}

  /** Steps. */
  record Step() implements Call {}

  /** Freezes a tensor, or unfreezes it if it is frozen. */
  record ToggleFrozen(String tensor) implements Call {}

  /** Saves a checkpoint. */
  record Save() implements Call {}

  /** Goes back to the last checkpoint that was saved, if there is one. */
  record Load() implements Call {}

  /** Saves, loses the weights and the optimizer, and loads; nothing may come of it. */
  record Restart() implements Call {}

  /** Loads a damaged copy of the last checkpoint, if there is one; it must be refused. */
  record LoadDamaged(int seed) implements Call {}
}
