package dev.lanestep.internal.memory;

import java.util.stream.Stream;

/** How state is stored. */
public enum Encoding {
  FULL,
  BFLOAT16;

  /** So many arrays of zeros, for a parameter. */
  public Memory[] allocate(String parameter, int count, ElementType type, int length) {
    return this == FULL || count == 0
        ? Stream.generate(() -> Memory.allocate(type, length)).limit(count).toArray(Memory[]::new)
        : Bfloat16Memory.allocate(parameter, count, length);
  }

  /** The smallest value above 0 that it holds. */
  public double minValue(ElementType type) {
    return this == FULL ? type.minValue : 0x1p16 * Float.MIN_VALUE;
  }
}
