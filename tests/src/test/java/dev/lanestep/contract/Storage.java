package dev.lanestep.contract;

import dev.lanestep.StatePrecision;
import dev.lanestep.reference.Precision;

/** Every way of holding a parameter: the type, the state's precision, and the gradient's layout. */
enum Storage {
  FLOAT,
  DOUBLE,
  BFLOAT16,
  FLOAT_SLICE,
  DOUBLE_SLICE,
  BFLOAT16_SLICE,
  FLOAT_ROWS,
  DOUBLE_ROWS,
  BFLOAT16_ROWS;

  boolean isDouble() {
    return name().startsWith("DOUBLE");
  }

  boolean isCompact() {
    return name().startsWith("BFLOAT16");
  }

  boolean isSlice() {
    return name().endsWith("SLICE");
  }

  boolean isRows() {
    return name().endsWith("ROWS");
  }

  /** The same type and precision, in a pair of whole arrays. */
  Storage whole() {
    return isDouble() ? DOUBLE : isCompact() ? BFLOAT16 : FLOAT;
  }

  Precision type() {
    return isDouble() ? Precision.DOUBLE : Precision.FLOAT;
  }

  StatePrecision precision() {
    return isCompact() ? StatePrecision.BFLOAT16 : StatePrecision.FULL;
  }

  /** Picks the value that suits this type. */
  double either(double forFloat, double forDouble) {
    return isDouble() ? forDouble : forFloat;
  }
}
