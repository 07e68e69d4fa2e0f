package dev.lanestep.kernel;

/**
 * One rule's loop over one type of array.
 *
 * @param <S> the rule's scalars
 * @param <A> {@code float[]} or {@code double[]}
 */
public interface RuleLoop<S extends Step, A> {
  /**
   * Updates weights and state, each array from its own offset.
   *
   * @return how many elements were updated: {@code length}, less what does not fill a vector
   */
  int update(
      S step,
      A weights,
      int weightAt,
      A gradients,
      int gradientAt,
      A[] state,
      int stateAt,
      int length);
}
