package dev.lanestep.minimize;

import java.io.Serializable;
import java.util.Objects;

/**
 * The mean of many functions, {@code f = (1/m) sum f_i}, such as a loss over a data set.
 *
 * @param size {@code m}, at least 1
 * @param terms the gradients of the {@code f_i}
 */
public record FiniteSum(int size, Terms terms) {
  /**
   * The gradients of the terms of a sum. They are serialized only to be sent to a cluster, so in a
   * local run they may hold anything.
   */
  @FunctionalInterface
  public interface Terms extends Serializable {
    /**
     * Adds the gradient of one term, unscaled. Both arrays are lent for the call only.
     *
     * @param example from 0 to {@code m - 1}
     * @param x not to be changed
     * @param sum to add to, as it holds the gradients of the batch's earlier examples
     */
    void addGradient(int example, double[] x, double[] sum);
  }

  /** Terms that give their values too, as {@link Lbfgs} needs. */
  @FunctionalInterface
  public interface TermsWithValues extends Terms {
    /** As {@link #addGradient}, and returns the term's value. */
    double evaluate(int example, double[] x, double[] sum);

    @Override
    default void addGradient(int example, double[] x, double[] sum) {
      evaluate(example, x, sum);
    }
  }

  /** A sum for {@link Lbfgs} as well as for a {@link Minimizer}. */
  public static FiniteSum withValues(int size, TermsWithValues terms) {
    return new FiniteSum(size, terms);
  }

  /** Refuses a sum without terms. */
  public FiniteSum {
    Require.that(size >= 1, "a finite sum's size must be at least 1", size);
    Objects.requireNonNull(terms, "terms");
  }
}
