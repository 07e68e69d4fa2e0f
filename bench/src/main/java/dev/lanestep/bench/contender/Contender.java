package dev.lanestep.bench.contender;

/** One implementation of a scenario, with its own copy of the data. */
public interface Contender extends AutoCloseable {
  /** The timed call. */
  void step();

  /** Restores gradients that {@link #step} zeroed. */
  default void refill() {}

  /** A weight of the last tensor, to check that contenders agree. */
  double weight(int index);

  @Override
  default void close() {}
}
