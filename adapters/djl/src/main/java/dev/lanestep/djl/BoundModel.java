package dev.lanestep.djl;

import ai.djl.Model;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** An optimizer over all the tensors of a model, and what keeps the two in agreement. */
final class BoundModel {
  final Optimizer optimizer;

  private final Model model;
  private final ModelParameters parameters;
  private final List<BoundTensor> tensors = new ArrayList<>();

  /** Whether gradients are cleared in the pass that reads them, rather than by PyTorch. */
  private final boolean clearsInStep;

  /** Like DJL's trainer, this one takes a first step without any for a mistake. */
  private boolean hasSeenGradient;

  BoundModel(Model model, Function<List<Parameter>, Optimizer.Builder> describe) {
    this.model = model;
    parameters = new ModelParameters(model.getBlock());
    parameters.checkCurrent(model.getBlock());
    List<ByteBuffer> javaMemory = parameters.javaMemory();
    List<Parameter> learned = new ArrayList<>();
    List<Parameter> statistics = new ArrayList<>();
    for (var each : parameters.distinct()) {
      BoundTensor tensor = new BoundTensor(each.getKey(), each.getValue().getArray(), javaMemory);
      boolean isRunning = ModelParameters.isRunningStatistic(each.getValue());
      (isRunning && !tensor.trains() ? statistics : learned).add(tensor.parameter);
      tensors.add(tensor);
    }

    // The step would also clear the stand-ins for frozen gradients, which a backbone makes costly.
    long frozenBytes =
        tensors.stream().filter(each -> !each.trains()).mapToLong(BoundTensor::pinnedBytes).sum();
    clearsInStep = frozenBytes < pinnedBytes() / 8;
    Optimizer.Builder builder = describe.apply(List.copyOf(learned)).zeroGradients(clearsInStep);
    // Running statistics stay frozen, and are there only to be saved. This rule takes any shape.
    optimizer = builder.add(ParameterGroup.of(statistics).withRule(Sgd.defaults())).build();
    read(); // Refuses a parameter that the description left out.
  }

  long pinnedBytes() {
    return tensors.stream().mapToLong(BoundTensor::pinnedBytes).sum();
  }

  /** Gives the optimizer the model's weights, and freezes what it has frozen. Lists the others. */
  List<BoundTensor> read() {
    parameters.checkCurrent(model.getBlock());
    List<BoundTensor> training = new ArrayList<>(tensors.size());
    for (BoundTensor tensor : tensors) {
      tensor.readWeights();
      boolean trains = tensor.trains();
      if (trains) {
        training.add(tensor);
      }
      boolean isFrozen = optimizer.isFrozen(tensor.parameter);
      if (isFrozen && trains) {
        optimizer.unfreeze(tensor.parameter);
      } else if (!isFrozen && !trains) {
        optimizer.freeze(tensor.parameter);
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
    List<BoundTensor> training = read();
    training.forEach(BoundTensor::readGradient);
    if (!hasSeenGradient && training.stream().allMatch(BoundTensor::hasZeroGradient)) {
      throw new IllegalStateException(
          "All gradients are zero: call backward() before the first step, and Model.load before"
              + " making the trainer");
    }
    hasSeenGradient = true;
    StepResult result;
    try {
      result = optimizer.step();
    } catch (ArithmeticException badGradient) {
      // The next backward pass adds to these gradients, so a NaN left there would stay for good.
      training.forEach(tensor -> tensor.clearGradient(clearsInStep));
      throw badGradient;
    }
    for (BoundTensor tensor : training) {
      if (result.applied()) {
        tensor.writeWeights();
      }
      tensor.clearGradient(clearsInStep);
    }
    return result;
  }
}
