package dev.lanestep.internal.weights;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.safetensors.Tile;
import java.util.List;

/**
 * A parameter as a file sees it.
 *
 * @param key its name in the file
 * @param shaped whether the caller gave it its shape
 */
public record NamedWeights(
    String name, String key, Memory memory, List<Long> shape, boolean shaped, WeightLocks locks)
    implements SafetensorsWriter.Described {
  @Override
  public Dtype dtype() {
    return memory.type == ElementType.FLOAT ? Dtype.F32 : Dtype.F64;
  }

  /** The array of a tile that has the type of these weights. */
  Object arrayOf(Tile tile) {
    return memory.type == ElementType.FLOAT ? tile.floats : tile.doubles;
  }

  void checkReachable() {
    String obstacle = memory.length == 0 ? null : memory.obstacle();
    if (obstacle != null) {
      throw new IllegalStateException(this + ": " + obstacle);
    }
  }

  @Override
  public String toString() {
    return "parameter \"" + name + "\"" + (key.equals(name) ? "" : " (as \"" + key + "\")");
  }
}
