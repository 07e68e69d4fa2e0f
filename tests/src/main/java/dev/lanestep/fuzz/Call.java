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

  /** Steps on some tensors, which the seed and their names choose. */
  record PartialStep(int seed) implements Call {}

  /** Puts the schedules back to their start. */
  record RestartSchedule() implements Call {}

  /** Sets what every rate is multiplied by. */
  record SetRateScale(double scale) implements Call {}

  /** Takes a tensor's state and step count back to before its first step. */
  record ResetState(String tensor) implements Call {}

  /** Freezes a tensor, or unfreezes it if it is frozen. */
  record ToggleFrozen(String tensor) implements Call {}

  /** Uses the averaged weights, and meanwhile tries a step and perhaps saves a checkpoint. */
  record Evaluate(boolean saves) implements Call {}

  /** Saves a checkpoint. */
  record Save() implements Call {}

  /** Goes back to the last checkpoint that was saved, if there is one. */
  record Load() implements Call {}

  /** Saves, loses the weights and the optimizer, and loads; nothing may come of it. */
  record Restart() implements Call {}

  /** Restarts with other options and perhaps another state precision, which the seed chooses. */
  record Retune(int seed) implements Call {}

  /** Loads what matches of the last checkpoint, if there is one, with one tensor renamed in it. */
  record LoadMatching(String tensor) implements Call {}

  /** Saves the weights alone, loses them, and loads them; nothing may come of it. */
  record ExchangeWeights() implements Call {}

  /** Takes the weights, and nothing else, from the last checkpoint, if there is one. */
  record LoadWeights() implements Call {}

  /** Loads a damaged copy of the last checkpoint, if there is one; it must be refused. */
  record LoadDamaged(int seed) implements Call {}

  /** Steps, while a schedule fails after {@code answers} good ones; nothing may come of that. */
  record FailingStep(Mishap mishap, int answers) implements Call {}

  /** Saves where no file can be written; nothing may come of it. */
  record FailingSave() implements Call {}

  /**
   * Makes a call on an interrupted thread. A save or load may fail, with nothing changed, and is
   * then made again.
   *
   * @param micros about how long after the start the interrupt arrives; with 0 it is pending
   */
  record Interrupted(Call call, int micros) implements Call {}

  /**
   * Repeats a step or an accumulation, and then steps. A second optimizer with the same past takes
   * the repeated calls from two threads, amid reads and saves, and must come to the same.
   */
  record FromTwoThreads(Call call, int times, int seed) implements Call {}
}
