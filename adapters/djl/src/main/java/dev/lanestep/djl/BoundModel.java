package dev.lanestep.djl;

import ai.djl.Model;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** An optimizer over all the tensors of a model, and what keeps the two in agreement. */
final class BoundModel {
  /** How the optimizer's refusal of a gradient ends. A schedule may throw the same class. */
  private static final String REFUSAL = "; the step was not applied";

  final Optimizer optimizer;

  private final Model model;
  private final ModelParameters parameters;
  private final List<BoundTensor> tensors = new ArrayList<>();
  private final RunningStatistics running;
  private final Map<ai.djl.nn.Parameter, BoundTensor> runningTensors = new HashMap<>();

  /** Whether gradients are cleared in the pass that reads them, rather than by PyTorch. */
  private final boolean clearsInStep;

  /** Like DJL's trainer, this one takes a first step without any for a mistake. */
  private boolean hasSeenGradient;

  BoundModel(
      Model model,
      RunningStatistics running,
      Function<List<Parameter>, Optimizer.Builder> describe) {
    PinnedMemory.makeRoom();
    this.model = model;
    this.running = running;
    parameters = new ModelParameters(model.getBlock());
    parameters.checkCurrent(model.getBlock());
    JavaMemory javaMemory = parameters.javaMemory();
    List<Parameter> learned = new ArrayList<>();
    List<Parameter> statistics = new ArrayList<>();
    for (var each : parameters.distinct()) {
      ai.djl.nn.Parameter source = each.getValue();
      boolean isRunning = RunningStatistics.includes(source) && !source.requiresGradient();
      BoundTensor tensor = new BoundTensor(each.getKey(), source.getArray(), isRunning, javaMemory);
      if (isRunning) {
        runningTensors.put(source, tensor);
      }
      (isRunning ? statistics : learned).add(tensor.parameter);
      tensors.add(tensor);
    }

    // The step would also clear the stand-ins for frozen gradients, which a backbone makes costly.
    long frozenBytes =
        tensors.stream().filter(each -> !each.trains()).mapToLong(BoundTensor::pinnedBytes).sum();
    clearsInStep = frozenBytes < pinnedBytes() / 8;
    Optimizer.Builder builder = describe.apply(List.copyOf(learned)).zeroGradients(clearsInStep);
    // Running statistics stay frozen, and are there only to be saved. This rule takes any shape.
    optimizer = builder.add(ParameterGroup.of(statistics).withRule(Sgd.defaults())).build();
    followFreezing(); // Refuses a parameter that the description left out.
  }

  private long pinnedBytes() {
    return tensors.stream().mapToLong(BoundTensor::pinnedBytes).sum();
  }

  void abandon() {
    tensors.forEach(BoundTensor::abandon);
  }

  /** Gives the optimizer the model's weights, and freezes what it has frozen. */
  void read() {
    followFreezing();
    tensors.forEach(BoundTensor::readWeights);
  }

  /** As {@link #read}, but without what a batch in progress has done to the running statistics. */
  void readLastStep() {
    read();
    if (running.isInBatch()) {
      runningTensors.forEach((source, tensor) -> tensor.setWeights(running.kept(source)));
    }
  }

  /** Gives the model what the optimizer has loaded, and drops any batch in progress. */
  void finishLoad() {
    write();
    tensors.forEach(tensor -> Torch.clearGradient(tensor.array));
    running.keep(parameters.all());
  }

  /** Freezes what the model has frozen, and lists the others. */
  private List<BoundTensor> followFreezing() {
    parameters.checkCurrent(model.getBlock());
    List<BoundTensor> training = new ArrayList<>(tensors.size());
    for (BoundTensor tensor : tensors) {
      boolean trains = tensor.trains();
      if (trains) {
        training.add(tensor);
      }
      boolean isFrozen = optimizer.isFrozen(tensor.parameter);
      if (isFrozen && trains) {
        optimizer.unfreeze(tensor.parameter);
      } else if (!isFrozen && !trains) {
        optimizer.freeze(tensor.parameter);
        Torch.clearGradient(tensor.array); // It would join the first step after a thaw.
      }
    }
    return training;
  }

  /** The reverse of {@link #read}, which must have come before. */
  void write() {
    for (BoundTensor tensor : tensors) {
      tensor.writeWeights();
      tensor.array.setRequiresGradient(!optimizer.isFrozen(tensor.parameter));
    }
    parameters.followTensors();
  }

  StepResult step() {
    List<BoundTensor> training = followFreezing();
    training.forEach(BoundTensor::readWeights);
    training.forEach(BoundTensor::readGradient);
    if (!hasSeenGradient
        && optimizer.stepCount() == 0
        && training.stream().allMatch(BoundTensor::hasZeroGradient)) {
      throw new IllegalStateException(
          "All gradients are zero: call backward() before the first step, and Model.load before"
              + " making the trainer");
    }
    hasSeenGradient = true;
    StepResult result;
    try {
      result = optimizer.step();
    } catch (ArithmeticException e) {
      if (String.valueOf(e.getMessage()).endsWith(REFUSAL)) {
        dropBatch(training);
      }
      throw e;
    }
    if (result.applied()) {
      for (BoundTensor tensor : training) {
        tensor.writeWeights();
        tensor.clearGradient(clearsInStep);
      }
      running.keep(parameters.all());
    } else {
      dropBatch(training);
    }
    return result;
  }

  /**
   * The next batch adds to the gradients and statistics, so a NaN left there would stay for good.
   */
  private void dropBatch(List<BoundTensor> training) {
    training.forEach(tensor -> tensor.clearGradient(clearsInStep));
    running.restore(parameters.all());
  }
}
