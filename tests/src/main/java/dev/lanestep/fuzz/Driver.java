package dev.lanestep.fuzz;

import dev.lanestep.LoadReport;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Setup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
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

  /** The norm of a tensor's gradient in the last step, if that can be shown. */
  default OptionalDouble gradientNorm(int tensor) {
    return OptionalDouble.empty();
  }

  /** For {@link Feature#PARTIAL_STEPS}. The tensors come in any order, and may repeat. */
  default StepResult stepOn(List<Integer> used) {
    throw new UnsupportedOperationException("stepOn");
  }

  /** For {@link Feature#STEERING}. */
  default void restartSchedule() {
    throw new UnsupportedOperationException("restartSchedule");
  }

  /** For {@link Feature#STEERING}. */
  default void setRateScale(double scale) {
    throw new UnsupportedOperationException("setRateScale");
  }

  /** For {@link Feature#STEERING}. */
  default void resetState(int tensor) {
    throw new UnsupportedOperationException("resetState");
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

  /** For {@link Feature#FINE_TUNING}: builds the optimizer anew with this setup, and loads. */
  default LoadReport retune(Setup setup, Path file) throws IOException {
    throw new UnsupportedOperationException("retune");
  }

  /** For {@link Feature#FINE_TUNING}: as {@link dev.lanestep.Weights#save}, on all tensors. */
  default void saveWeights(Path file) throws IOException {
    throw new UnsupportedOperationException("saveWeights");
  }

  /** For {@link Feature#FINE_TUNING}: as {@link dev.lanestep.Weights#load}, on all tensors. */
  default void loadWeights(Path file) throws IOException {
    throw new UnsupportedOperationException("loadWeights");
  }

  /** For {@link Feature#FINE_TUNING}. */
  default LoadReport loadMatching(Path file) throws IOException {
    throw new UnsupportedOperationException("loadMatching");
  }

  /** For {@link Feature#AVERAGING}: puts the averaged weights in place, until the result is run. */
  default Runnable useAveragedWeights() {
    throw new UnsupportedOperationException("useAveragedWeights");
  }
}
