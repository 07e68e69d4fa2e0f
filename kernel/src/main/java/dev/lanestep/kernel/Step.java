package dev.lanestep.kernel;

/**
 * The scalars of one call of a loop. The build derives a record such as {@code AdamStep} from the
 * components of each hand-written loop, with {@code double} for {@code float}.
 */
public interface Step {
  /** The boolean components, as bits of a {@link Form}. */
  long options();

  /** Whether the loop may write to the operand in this place. */
  boolean writes(int operand);

  /** Whether each element stands alone, so that a call may be cut anywhere. */
  boolean isElementwise();

  /** The loop an element at a time. */
  Kernel scalar(long form);

  /**
   * The loop in lanes, which needs the Vector API, and must be {@linkplain Kernel#specialize
   * specialized}.
   */
  Kernel vector(long form);
}
