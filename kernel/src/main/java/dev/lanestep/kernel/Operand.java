package dev.lanestep.kernel;

/** Memory as a kernel sees it. */
public class Operand {
  /** One of the kinds of {@link Form}, with its sign. */
  public final int kind;

  /** What holds the elements; the kind says of which class. */
  public final Object base;

  /** The index of the first element in the base. Only a window on scratch memory moves. */
  public int start;

  protected Operand(int kind, Object base, int start) {
    this.kind = kind;
    this.base = base;
    this.start = start;
  }

  /** The key from which the noise of a step's rounding follows, if this memory rounds. */
  public int noiseKey(long step) {
    return 0;
  }
}
