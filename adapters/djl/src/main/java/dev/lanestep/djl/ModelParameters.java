package dev.lanestep.djl;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.ParameterList;
import ai.djl.util.Pair;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** The parameters that a block had when it was first trained, under DJL's names. */
final class ModelParameters {
  private final ParameterList listed;
  private final List<NDArray> arrays;

  ModelParameters(Block block) {
    listed = block.getParameters();
    arrays = listed.values().stream().map(Parameter::getArray).toList();
    for (int i = 0; i < arrays.size(); i++) {
      Tensors.checkWeights(listed.keyAt(i), arrays.get(i));
    }
  }

  static boolean isRunningStatistic(Parameter parameter) {
    return parameter.getType() == Parameter.Type.RUNNING_MEAN
        || parameter.getType() == Parameter.Type.RUNNING_VAR;
  }

  /** Refuses a block that has other parameters or arrays by now, or whose arrays are closed. */
  @SuppressWarnings("ReferenceEquality") // NDArray.equals compares the elements.
  void checkCurrent(Block block) {
    List<Parameter> now = block.getParameters().values();
    if (!now.equals(listed.values())) {
      throw new IllegalStateException("The model has other parameters now: make a new trainer");
    }
    for (int i = 0; i < now.size(); i++) {
      Parameter parameter = now.get(i);
      NDArray array = arrays.get(i);
      if (!parameter.isInitialized() || array.isReleased()) {
        throw new IllegalStateException(listed.keyAt(i) + " is closed");
      } else if (parameter.getArray() != array) {
        throw new IllegalStateException(
            listed.keyAt(i) + " has a new array, as after Model.load: make a new trainer");
      } else if (parameter.requiresGradient() != Torch.requiresGradient(array)) {
        throw new IllegalStateException(
            listed.keyAt(i)
                + " and its array disagree on being frozen. Call Model.load before making the"
                + " trainer, and freeze tied parameters together");
      }
    }
  }

  /** Freezes or thaws each parameter to agree with its tensor. */
  void followTensors() {
    for (Parameter parameter : listed.values()) {
      parameter.freeze(!Torch.requiresGradient(parameter.getArray()));
    }
  }

  /** Each tensor that can change, once: tied parameters go by the first of their names. */
  List<Pair<String, Parameter>> distinct() {
    // The arrays of a TorchScript model may be different handles of one tensor. That shows only in
    // a flag which is set through one of them and read through the other.
    List<Boolean> flags = arrays.stream().map(Torch::requiresGradient).toList();
    List<Pair<String, Parameter>> distinct = new ArrayList<>();
    try {
      arrays.forEach(array -> array.setRequiresGradient(false));
      for (int i = 0; i < arrays.size(); i++) {
        if (!Torch.requiresGradient(arrays.get(i)) && thaw(arrays.get(i))) {
          distinct.add(listed.get(i));
        }
      }
    } finally {
      IntStream.range(0, arrays.size())
          .forEach(i -> arrays.get(i).setRequiresGradient(flags.get(i)));
    }
    checkStridedApart(distinct);
    return distinct;
  }

  /** Fails for a TorchScript model loaded without trainParam, whose weights are constants. */
  private static boolean thaw(NDArray array) {
    try {
      array.setRequiresGradient(true);
      return true;
    } catch (EngineException isConstant) {
      return false;
    }
  }

  /** The optimizer sees only a copy of a transposed view, so it cannot tell that two are tied. */
  private static void checkStridedApart(List<Pair<String, Parameter>> parameters) {
    for (Pair<String, Parameter> strided : parameters) {
      NDArray view = strided.getValue().getArray();
      if (Torch.bytes(Torch.tensor(view)) == null) {
        ByteBuffer start = firstElement(view);
        for (Pair<String, Parameter> other : parameters) {
          if (!other.getKey().equals(strided.getKey())
              && PinnedMemory.startTogether(start, firstElement(other.getValue().getArray()))) {
            throw Tensors.refusal(
                strided.getKey(),
                "the weights are a view of " + other.getKey() + "; use one parameter for both");
          }
        }
      }
    }
  }

  private static ByteBuffer firstElement(NDArray array) {
    try (NDScope temporaries = new NDScope()) {
      temporaries.suppressNotUsedWarning();
      int rank = array.getShape().dimension();
      NDArray first = rank == 0 || array.isEmpty() ? array : array.get(new long[rank]);
      return Objects.requireNonNull(Torch.bytes(Torch.tensor(first)));
    }
  }

  /** All memory of Java's that these arrays or their gradients may be views of. */
  List<ByteBuffer> javaMemory() {
    List<NDArray> neighbours = new ArrayList<>(arrays);
    arrays.stream()
        .map(NDArray::getManager)
        .distinct()
        .forEach(manager -> neighbours.addAll(manager.getManagedArrays()));
    return Torch.javaMemory(neighbours);
  }
}
