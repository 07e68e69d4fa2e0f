package dev.lanestep;

import java.util.Objects;

/** A source of learning rates that refuses bad ones. */
final class Rate {
  private final Schedule schedule;

  /** A constant rate is known in time to be refused at {@code build()}. */
  private final double known;

  private Rate(Schedule schedule, double known) {
    this.schedule = schedule;
    this.known = known;
  }

  static Rate of(Schedule schedule) {
    return new Rate(Objects.requireNonNull(schedule, "schedule"), 0);
  }

  static Rate constant(double rate) {
    return new Rate(step -> rate, rate);
  }

  void validate() {
    check(known, 0);
  }

  double at(long step) {
    return check(schedule.rate(step), step);
  }

  static double check(double rate, long step) {
    if (!(rate >= 0 && rate <= Float.MAX_VALUE)) {
      throw Arguments.refusal(
          "the learning rate must be finite as a float and not negative, but at step %d is %s",
          step, rate);
    }
    return rate;
  }
}
