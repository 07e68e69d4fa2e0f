package dev.lanestep;

import dev.lanestep.internal.memory.Encoding;

/**
 * How a rule's state is stored. The arithmetic is always in the precision of the weights, as is the
 * state of {@link Muon} and {@link Adafactor}.
 */
public enum StatePrecision {
  /** As the weights are. The default. */
  FULL(Encoding.FULL),
  /** In half the memory, rounded stochastically but reproducibly. For float parameters only. */
  BFLOAT16(Encoding.BFLOAT16),
  /**
   * In about a quarter of the memory: a byte for each value, and a scale for each block of 32. It
   * is rounded in the same way, but more coarsely. For float parameters only.
   */
  INT8(Encoding.INT8);

  final Encoding encoding;

  StatePrecision(Encoding encoding) {
    this.encoding = encoding;
  }
}
