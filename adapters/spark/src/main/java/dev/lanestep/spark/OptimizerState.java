package dev.lanestep.spark;

import dev.lanestep.Gradients;
import dev.lanestep.LoadReport;
import dev.lanestep.Optimizer;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.SavedFacts.Fact;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;

/** The state of a {@link SparkMinimizer}'s run, whose optimizer knows nothing of the function. */
final class OptimizerState implements RunState {
  private final SparkSum sum;
  private final Sampling sampling;
  private final Optimizer optimizer;
  private final double[] x;

  OptimizerState(SparkSum sum, Sampling sampling, Optimizer optimizer, double[] x) {
    this.sum = sum;
    this.sampling = sampling;
    this.optimizer = optimizer;
    this.x = x;
  }

  @Override
  public LoadReport load(Path file) throws IOException {
    // Older files have a second parameter. The run's only one must match, or this throws.
    return optimizer.loadMatching(file);
  }

  @Override
  public void save(Path file, Map<String, String> metadata) throws IOException {
    optimizer.save(file, metadata);
  }

  @Override
  public boolean describeFunction(SavedFacts facts, long steps) {
    if (!(Gradients.norm(x) <= SparkStepper.RUNAWAY)) {
      return false;
    }
    FunctionCheck function = FunctionCheck.at(sum, sampling, steps, x);
    if (!function.isFinite()) {
      return false;
    }
    facts.setDouble(Fact.FUNCTION, function.value());
    Census census = sum.census();
    if (census != null) {
      facts.setDouble(Fact.SAMPLED_FUNCTION, FunctionCheck.onSample(sum, census, x).value());
    }
    return true;
  }

  @Override
  public void checkFunction(SavedFacts facts, boolean moved, CheckpointFile file) {
    if (!facts.has(Fact.FUNCTION)) {
      return;
    }
    Census census = sum.census();
    if (!moved || census == null) {
      SparkSum asSaved = moved ? sum.inPartitions(facts.partitions()) : sum;
      compare(
          facts.getDouble(Fact.FUNCTION),
          () -> FunctionCheck.at(asSaved, sampling, facts.get(Fact.STEPS), x),
          file);
      return;
    }
    double saved = facts.getDouble(Fact.SAMPLED_FUNCTION);
    if (!Double.isFinite(saved)) {
      throw file.refusal(
          "the examples are partitioned differently, and one with a bad gradient keeps the"
              + " function from being compared; resume in the partitions that it had");
    }
    compare(saved, () -> FunctionCheck.onSample(sum, census, x).inAnyOrder(sum, census, x), file);
  }

  private static void compare(double saved, Supplier<FunctionCheck> check, CheckpointFile file) {
    FunctionCheck here = check.get();
    if (here.matches(saved)) {
      return;
    }
    if (!here.isFinite() || here.matches(check.get().value())) {
      throw file.refusal("the function differs, as it has another gradient at the saved point");
    }
    file.log(
        Level.WARNING, "cannot tell whether the function is the same, as its gradient is random");
  }
}
