package dev.lanestep.djl;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.ParameterList;
import ai.djl.util.Pair;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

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

  List<Parameter> all() {
    return listed.values();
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
        if (parameter.requiresGradient() && !freeze(array)) { // A computed array reads as frozen.
          throw viewRefusal(i);
        }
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
      checkNoViews();
      arrays.forEach(array -> array.setRequiresGradient(false));
      for (int i = 0; i < arrays.size(); i++) {
        if (!Torch.requiresGradient(arrays.get(i)) && thaw(arrays.get(i))) {
          distinct.add(listed.get(i));
        }
      }
    } finally {
      for (int i = 0; i < arrays.size(); i++) {
        if (flags.get(i)) {
          thaw(arrays.get(i));
        } else {
          freeze(arrays.get(i));
        }
      }
    }
    checkStridedApart(distinct);
    return distinct;
  }

  /** A view of a training tensor shows that one's flag, as a tie does, but cannot clear it. */
  private void checkNoViews() {
    arrays.forEach(ModelParameters::thaw);
    for (int i = 0; i < arrays.size(); i++) {
      if (!freeze(arrays.get(i))) {
        throw viewRefusal(i);
      }
      thaw(arrays.get(i));
    }
  }

  private IllegalArgumentException viewRefusal(int index) {
    return Tensors.refusal(
        listed.keyAt(index),
        "the weights are a view of another array, or computed from one; use one parameter for both,"
            + " or a copy");
  }

  private static boolean freeze(NDArray array) {
    try {
      array.setRequiresGradient(false);
      return !Torch.requiresGradient(array);
    } catch (EngineException isComputed) {
      return false;
    }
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

  /** The optimizer sees only a copy of a strided view, so it cannot tell that two are tied. */
  private static void checkStridedApart(List<Pair<String, Parameter>> parameters) {
    for (Pair<String, Parameter> strided : parameters) {
      NDArray view = strided.getValue().getArray();
      if (Torch.bytes(Torch.tensor(view)) == null) {
        long start = Tensors.address(view);
        for (Pair<String, Parameter> other : parameters) {
          if (!other.getKey().equals(strided.getKey())
              && hasElementAt(other.getValue().getArray(), start)) {
            throw Tensors.refusal(
                strided.getKey(),
                "the weights are a view of " + other.getKey() + "; use one parameter for both");
          }
        }
      }
    }
  }

  /** Of a strided array, only the first element is known. */
  private static boolean hasElementAt(NDArray array, long address) {
    ByteBuffer bytes = Torch.bytes(Torch.tensor(array));
    long offset = address - Tensors.address(array);
    return offset >= 0 && offset < (bytes == null ? 1 : bytes.capacity());
  }

  /** All memory of Java's that these arrays or their gradients may be views of. */
  JavaMemory javaMemory() {
    List<NDArray> neighbours = new ArrayList<>(arrays);
    arrays.stream()
        .map(NDArray::getManager)
        .distinct()
        .forEach(manager -> neighbours.addAll(manager.getManagedArrays()));
    return new JavaMemory(neighbours);
  }
}
