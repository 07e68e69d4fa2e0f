package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.nn.Parameter;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Batch norm's running statistics as they were before the batch in progress. A forward pass changes
 * the arrays before anyone knows whether its step will be applied.
 */
final class RunningStatistics {
  private final Map<Parameter, ByteBuffer> copies = new HashMap<>();
  private boolean isInBatch;

  static boolean includes(Parameter parameter) {
    return parameter.getType() == Parameter.Type.RUNNING_MEAN
        || parameter.getType() == Parameter.Type.RUNNING_VAR;
  }

  boolean isInBatch() {
    return isInBatch;
  }

  /** Copies anew, as the caller may have set the statistics since the last step. */
  void beginBatch(List<Parameter> parameters) {
    keep(parameters);
    isInBatch = true;
  }

  /** Copies the statistics among the parameters, and ends the batch. */
  void keep(List<Parameter> parameters) {
    for (Parameter each : parameters) {
      if (includes(each) && each.isInitialized() && !each.getArray().isReleased()) {
        copies.put(each, each.getArray().toByteBuffer());
      }
    }
    isInBatch = false;
  }

  /** Puts the copies back, and ends the batch. */
  void restore(List<Parameter> parameters) {
    for (Parameter each : parameters) {
      if (includes(each) && !kept(each).equals(each.getArray().toByteBuffer())) {
        Tensors.store(each.getName(), each.getArray(), kept(each));
      }
    }
    isInBatch = false;
  }

  ByteBuffer kept(Parameter statistic) {
    return copies.computeIfAbsent(statistic, RunningStatistics::initial);
  }

  /** For a model that was initialized by its first forward pass. */
  private static ByteBuffer initial(Parameter statistic) {
    NDArray array = statistic.getArray();
    try (NDScope temporaries = new NDScope()) {
      temporaries.suppressNotUsedWarning();
      return statistic
          .getInitializer()
          .initialize(array.getManager(), array.getShape(), array.getDataType())
          .toByteBuffer();
    }
  }
}
