package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import java.util.List;

/**
 * One tensor of a checkpoint.
 *
 * @param parameter its parameter's position in the optimizer
 * @param name that parameter's name, escaped
 * @param role one of the constants here, or the name of an array of state
 */
record SavedArray(
    int parameter, String name, String role, Dtype dtype, List<Long> shape, int length)
    implements SafetensorsWriter.Described {
  static final String WEIGHTS = "weights";
  static final String ACCUMULATOR = "accumulator";
  static final String ACCUMULATED_ROWS = "accumulated_rows";

  /** No role has a slash and no other key has one, so no choice of names makes two keys collide. */
  static String key(String role, String name) {
    return role + '/' + name;
  }

  boolean fits(Header.Entry entry) {
    return entry.dtype().equals(dtype.name()) && entry.shape().equals(shape);
  }

  @Override
  public String key() {
    return key(role, name);
  }
}
