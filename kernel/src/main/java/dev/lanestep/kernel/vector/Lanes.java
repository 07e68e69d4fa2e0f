package dev.lanestep.kernel.vector;

import jdk.incubator.vector.VectorShape;

/** The vectors of this machine. */
public final class Lanes {
  private Lanes() {}

  /** The widest vector that every lane type supports, integers included. */
  public static int bits() {
    return VectorShape.preferredShape().vectorBitSize();
  }
}
