package dev.lanestep.fuzz;

import dev.lanestep.reference.Interval;
import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.ReferenceTensor;
import dev.lanestep.reference.TensorSpec.Storage;
import java.util.Arrays;
import java.util.List;

/**
 * Compares all that a subject shows with the reference. A value that passes is from then on taken
 * as exact, so each step is held to the error of that step alone.
 */
final class Inspector {
  private final Memory memory;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final ReferenceOptimizer reference;
  private final Tally tally;
  private long fingerprint;

  Inspector(Memory memory, Driver driver, ReferenceOptimizer reference, Tally tally) {
    this.memory = memory;
    this.tensors = memory.tensors();
    this.driver = driver;
    this.reference = reference;
    this.tally = tally;
  }

  /** Checks every tensor. After a step, what they hold is also counted and fingerprinted. */
  void inspect(boolean afterStep) {
    tally.steps += afterStep ? 1 : 0;
    for (int t = 0; t < tensors.size(); t++) {
      Tensor tensor = tensors.get(t);
      ReferenceTensor expected = reference.tensor(t);
      settle(tensor, "weight", tensor.weights().read(), expected.weights(), afterStep);
      long steps = driver.stepCount(t).orElse(expected.steps());
      if (steps != expected.steps()) {
        throw new Mismatch(
            "count", tensor.spec().name() + " took " + expected.steps() + " steps, not " + steps);
      }
      for (String name : expected.stateNames()) {
        driver
            .state(t, name)
            .ifPresent(state -> settle(tensor, name, state, expected.state(name), afterStep));
      }
      checkGradient(t, expected);
    }
    if (!memory.sentinelsAreIntact()) {
      throw new Mismatch("sentinel", "memory beside a slice was written");
    }
  }

  /** Checks the weights while the averaged ones are in use. */
  void inspectAveragedWeights() {
    for (int t = 0; t < tensors.size(); t++) {
      double[] actual = tensors.get(t).weights().read();
      settle(tensors.get(t), "average", actual, reference.tensor(t).averagedWeights(), true);
    }
  }

  /** Checks the norm of each tensor, in a step that the reference has yet to take. */
  void inspectNorms(ReferenceOptimizer.Step step) {
    for (int t = 0; t < tensors.size(); t++) {
      for (double norm : driver.gradientNorm(t).stream().toArray()) {
        if (!step.norm(t).contains(norm)) {
          String name = tensors.get(t).spec().name();
          throw new Mismatch("norm", name + " has " + norm + ", but should have " + step.norm(t));
        }
        record(norm);
      }
    }
  }

  /** A hash of the bits of everything recorded so far. */
  long fingerprint() {
    return fingerprint;
  }

  void record(double value) {
    fingerprint =
        Long.rotateLeft(fingerprint ^ Double.doubleToLongBits(value), 27) * 0x9E3779B97F4A7C15L + 1;
  }

  private void settle(
      Tensor tensor, String kind, double[] actual, Interval[] allowed, boolean afterStep) {
    for (int i = 0; i < allowed.length; i++) {
      if (!allowed[i].contains(actual[i])) {
        throw mismatch(kind, tensor, i, actual[i], allowed[i]);
      }
      if (afterStep) {
        tally.count(allowed[i]);
        record(actual[i]);
      }
      allowed[i] = tensor.spec().precision().exact(actual[i]);
    }
  }

  private void checkGradient(int t, ReferenceTensor expected) {
    Tensor tensor = tensors.get(t);
    if (tensor.spec().storage() != Storage.ROWS) {
      double[] actual = tensor.gradient().read();
      int i = Arrays.mismatch(actual, expected.gradient());
      if (i >= 0) {
        throw mismatch("gradient", tensor, i, actual[i], expected.gradient()[i]);
      }
    } else if (driver.touchedRows(t) != expected.touchedRows()) {
      throw new Mismatch(
          "gradient",
          tensor.spec().name()
              + " has "
              + driver.touchedRows(t)
              + " rows, not "
              + expected.touchedRows());
    }
  }

  private static Mismatch mismatch(String kind, Tensor tensor, int i, double is, Object shouldBe) {
    return new Mismatch(
        kind, tensor.spec().name() + "[" + i + "] is " + is + ", but should be " + shouldBe);
  }
}
