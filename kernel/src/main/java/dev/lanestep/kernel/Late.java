package dev.lanestep.kernel;

/**
 * A scalar that is known only in the middle of a step, when no new {@link Step} may be allocated. A
 * loop reads it before its first element.
 */
public final class Late {
  public double value;
}
