package dev.lanestep.spark;

import java.io.Serializable;

/**
 * The gradient of the loss on one example. As with any Spark function, each task has its own copy.
 *
 * @param <T> the type of the examples
 */
@FunctionalInterface
public interface ExampleGradient<T> extends Serializable {
  /**
   * Adds the gradient on one example, unscaled. Both arrays are lent for the call only.
   *
   * @param example not to be changed
   * @param x not to be changed
   * @param sum to add to, as it holds the gradients of the task's earlier examples
   */
  void addGradient(T example, double[] x, double[] sum);
}
