package dev.lanestep.reference;

import dev.lanestep.Schedule;
import java.io.Serializable;

/** A learning rate that starts at {@code initial} and is multiplied by {@code factor} each step. */
public record Rate(double initial, double factor) implements Schedule, Serializable {
  @Override
  public double rate(long step) {
    return initial * StrictMath.pow(factor, (double) step);
  }

  /** Whether it is the same at every step. */
  public boolean isConstant() {
    return factor == 1;
  }

  @Override
  public String toString() {
    return isConstant() ? String.valueOf(initial) : initial + " * " + factor + "^step";
  }
}
