package dev.lanestep.internal;

/** Where every minimizer gives a run up. */
public final class Divergence {
  /**
   * A norm past this is divergence. It is within every rule's gradient limit, and so far below
   * overflow that a run is caught while its point is still finite.
   */
  public static final double RUNAWAY = 1e140;

  private Divergence() {}
}
