package dev.lanestep.minimize;

/** Watches a run, and may end it. */
@FunctionalInterface
public interface Progress {
  /**
   * Called after every step.
   *
   * @param steps how many have been taken, from 1
   * @param x the new point, lent for the call only and not to be changed
   * @return false to stop here
   */
  boolean proceed(long steps, double[] x);
}
