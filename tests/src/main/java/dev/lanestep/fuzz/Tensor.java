package dev.lanestep.fuzz;

import dev.lanestep.Parameter;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Storage;

/**
 * The memory of one parameter.
 *
 * @param gradient unused for a table, whose rows arrive through {@link Driver#setRows}
 */
public record Tensor(TensorSpec spec, Region weights, Region gradient) {
  /** A dense tensor as the library takes it. */
  public Parameter parameter() {
    return spec.width() == 1 || spec.storage() == Storage.MATRIX
        ? unshaped()
        : unshaped().withShape(spec.shape().stream().mapToInt(size -> size).toArray());
  }

  private Parameter unshaped() {
    String name = spec.name();
    Region p = weights;
    Region g = gradient;
    boolean floats = spec.precision() == Precision.FLOAT;
    return switch (spec.storage()) {
      case ARRAY ->
          floats
              ? Parameter.of(name, p.floats(), g.floats())
              : Parameter.of(name, p.doubles(), g.doubles());
      case SLICE ->
          floats
              ? Parameter.of(name, p.floats(), p.offset(), g.floats(), g.offset(), p.length())
              : Parameter.of(name, p.doubles(), p.offset(), g.doubles(), g.offset(), p.length());
      case DIRECT, SWAPPED, WRAPPED, VIEW ->
          floats
              ? Parameter.of(name, p.floatBuffer(), g.floatBuffer())
              : Parameter.of(name, p.doubleBuffer(), g.doubleBuffer());
      case MATRIX ->
          floats
              ? Parameter.of(name, p.floatRows(), g.floatRows())
              : Parameter.of(name, p.doubleRows(), g.doubleRows());
      case ROWS -> throw new IllegalStateException(name + " is a table");
    };
  }
}
