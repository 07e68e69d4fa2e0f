package dev.lanestep.kernel.loop;

import jdk.incubator.vector.IntVector;

/**
 * Arithmetic on each half of an int. A vector kernel has these written out, and its scalar twin
 * calls {@link ScalarHalves}.
 */
final class Halves {
  private Halves() {}

  static IntVector max(IntVector a, IntVector b) {
    return a.reinterpretAsShorts().max(b.reinterpretAsShorts()).reinterpretAsInts();
  }

  static IntVector min(IntVector a, IntVector b) {
    return a.reinterpretAsShorts().min(b.reinterpretAsShorts()).reinterpretAsInts();
  }

  static IntVector mul(IntVector a, IntVector b) {
    return a.reinterpretAsShorts().mul(b.reinterpretAsShorts()).reinterpretAsInts();
  }
}
