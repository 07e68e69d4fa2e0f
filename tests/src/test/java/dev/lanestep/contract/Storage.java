package dev.lanestep.contract;

import dev.lanestep.StatePrecision;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec;
import java.util.Arrays;

/**
 * Ways of holding a parameter: the type or the state's precision, then the layout. Each kind of
 * buffer stands here in one type, and in all of them in {@link BufferTest}.
 */
enum Storage {
  FLOAT,
  DOUBLE,
  BFLOAT16,
  INT8,
  FLOAT_SLICE,
  DOUBLE_SLICE,
  BFLOAT16_SLICE,
  FLOAT_ROWS,
  DOUBLE_ROWS,
  BFLOAT16_ROWS,
  FLOAT_DIRECT,
  DOUBLE_SWAPPED,
  FLOAT_WRAPPED,
  BFLOAT16_VIEW;

  TensorSpec.Storage layout() {
    int cut = name().indexOf('_');
    return cut < 0
        ? TensorSpec.Storage.ARRAY
        : TensorSpec.Storage.valueOf(name().substring(cut + 1));
  }

  boolean isDouble() {
    return name().startsWith("DOUBLE");
  }

  boolean isCompact() {
    return precision() != StatePrecision.FULL;
  }

  /** Whether it is a slice or a buffer. */
  boolean isPart() {
    return layout().isPart();
  }

  boolean isRows() {
    return name().endsWith("ROWS");
  }

  /** The same type and precision, in a pair of whole arrays. */
  Storage whole() {
    return isDouble() ? DOUBLE : isCompact() ? valueOf(precision().name()) : FLOAT;
  }

  Precision type() {
    return isDouble() ? Precision.DOUBLE : Precision.FLOAT;
  }

  StatePrecision precision() {
    return Arrays.stream(StatePrecision.values())
        .filter(precision -> name().startsWith(precision.name()))
        .findAny()
        .orElse(StatePrecision.FULL);
  }

  /** Picks the value that suits this type. */
  double either(double forFloat, double forDouble) {
    return isDouble() ? forDouble : forFloat;
  }
}
