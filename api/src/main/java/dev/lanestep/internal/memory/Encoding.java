package dev.lanestep.internal.memory;

import java.util.stream.Stream;

/** How state is stored. */
public enum Encoding {
  FULL,
  BFLOAT16,
  INT8;

  /** Arrays of zeros for a parameter, given for each whether it may become negative. */
  public Memory[] allocate(String parameter, ElementType type, int length, boolean... signed) {
    int count = signed.length;
    if (this == FULL || count == 0) {
      return Stream.generate(() -> Memory.allocate(type, length))
          .limit(count)
          .toArray(Memory[]::new);
    }
    // Rounding depends on the name, so the order of parameters is free.
    long seed =
        parameter.chars().asLongStream().reduce(0, (hash, c) -> Bfloat16Memory.mix(hash + c + 1));
    return this == BFLOAT16
        ? Bfloat16Memory.allocate(seed, count, length)
        : Int8Memory.allocate(seed, signed, length);
  }

  /** The smallest value above 0 that it is sure to hold. */
  public double minValue(ElementType type) {
    return switch (this) {
      case FULL -> type.minValue;
      case BFLOAT16 -> 0x1p16 * Float.MIN_VALUE;
      case INT8 -> 0x1p21 * Float.MIN_VALUE;
    };
  }
}
