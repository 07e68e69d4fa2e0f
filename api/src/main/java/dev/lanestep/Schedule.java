package dev.lanestep;

/** The learning rate as a function of time. */
@FunctionalInterface
public interface Schedule {
  /**
   * The rate of the next step: finite and not negative.
   *
   * @param step how many steps have been applied, from 0; skipped ones do not count
   */
  double rate(long step);

  /** The same rate at every step. */
  static Schedule constant(double rate) {
    return step -> rate;
  }
}
