package dev.lanestep;

import java.util.Objects;

/** A source of learning rates that refuses bad ones. Constant rates are equal by value. */
record Rate(Schedule schedule, double scale) {
  private record Constant(double value) implements Schedule {
    @Override
    public double rate(long step) {
      return value;
    }
  }

  static Rate of(Schedule schedule) {
    return new Rate(Objects.requireNonNull(schedule, "schedule"), 1);
  }

  static Rate constant(double rate) {
    return new Rate(new Constant(rate), 1);
  }

  /** Only a constant rate is known in time to be refused at {@code build()}. */
  void validate() {
    if (isConstant()) {
      at(0);
    }
  }

  boolean isConstant() {
    return schedule instanceof Constant;
  }

  double at(long step) {
    return check(schedule.rate(step) * scale, step);
  }

  static boolean isValid(double rate) {
    return rate >= 0 && rate <= Float.MAX_VALUE;
  }

  static double check(double rate, long step) {
    if (!isValid(rate)) {
      throw Arguments.refusal(
          "the learning rate must be finite as a float and not negative, but at step %d is %s",
          step, rate);
    }
    return rate;
  }
}
