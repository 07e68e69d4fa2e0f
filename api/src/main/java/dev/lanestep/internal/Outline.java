package dev.lanestep.internal;

/** What composing needs to know of a built-in schedule, beside its rates. */
public interface Outline {
  /** The rate that a warm-up leads to. A ramp of no steps never has it, but still starts there. */
  double start();

  /** The step at which its last part begins. */
  long lastPartAt();
}
