package dev.lanestep.spark;

/**
 * The loss on one example, with its gradient, as a {@link SparkLbfgs} needs them.
 *
 * @param <T> the type of the examples
 */
@FunctionalInterface
public interface ExampleLoss<T> extends ExampleGradient<T> {
  /** As {@link #addGradient}, and returns the loss: NaN or infinity where it is not defined. */
  double evaluate(T example, double[] x, double[] sum);

  @Override
  default void addGradient(T example, double[] x, double[] sum) {
    evaluate(example, x, sum);
  }
}
