package dev.lanestep.fuzz;

import dev.lanestep.StepResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.DoubleUnaryOperator;

/**
 * A running optimizer. Only {@link #step} is required; the other calls are made if the subject has
 * the {@link Feature} that they name, and mean what they do on {@link dev.lanestep.Optimizer}.
 * Tensors are named by their position in the setup.
 */
@FunctionalInterface
public interface Driver {
  /** Takes a step. Unless it clips, the result may give the norm as NaN. */
  StepResult step();

  /** One array of a tensor's state, if it can be shown. That makes the checks tighter. */
  default Optional<double[]> state(int tensor, String name) {
    return Optional.empty();
  }

  /** How many steps a tensor has taken, if that can be shown. */
  default OptionalLong stepCount(int tensor) {
    return OptionalLong.empty();
  }

  /** For {@link Feature#ACCUMULATION}. */
  default void accumulate(double weight) {
    throw new UnsupportedOperationException("accumulate");
  }

  /** For {@link Feature#FREEZING}. */
  default void setFrozen(int tensor, boolean frozen) {
    throw new UnsupportedOperationException("setFrozen");
  }

  /** For {@link Feature#ROWS}: replaces a table's gradient by these rows, which may repeat. */
  default void setRows(int tensor, int[] rows, double[] values) {
    throw new UnsupportedOperationException("setRows");
  }

  /** For {@link Feature#ROWS}: how many rows of a table have a gradient. */
  default int touchedRows(int tensor) {
    throw new UnsupportedOperationException("touchedRows");
  }

  /**
   * For {@link Feature#FAILURES}: from now on, each answer of a schedule that is not constant goes
   * through {@code interceptor}, which may throw.
   */
  default void interceptRates(DoubleUnaryOperator interceptor) {
    throw new UnsupportedOperationException("interceptRates");
  }

  /** For {@link Feature#CHECKPOINTS}. */
  default void save(Path file) throws IOException {
    throw new UnsupportedOperationException("save");
  }

  /** For {@link Feature#CHECKPOINTS}: throws, with nothing changed, if the file is damaged. */
  default void load(Path file) throws IOException {
    throw new UnsupportedOperationException("load");
  }

  /** For {@link Feature#CHECKPOINTS}: builds the optimizer anew over the same parameters. */
  default void restart() {
    throw new UnsupportedOperationException("restart");
  }
}
