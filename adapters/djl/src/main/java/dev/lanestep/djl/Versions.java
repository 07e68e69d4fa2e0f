package dev.lanestep.djl;

import ai.djl.engine.Engine;
import java.util.List;
import java.util.function.Supplier;

/** The versions of DJL that the adapter is tested with, and what becomes of the others. */
final class Versions {
  private static final List<String> SUPPORTED = List.of("0.36.0");

  private Versions() {}

  /**
   * Rehearses an update and runs a set-up, to touch what the adapter needs of DJL. Another version
   * that lacks nothing is let through, so that a new DJL need not wait for a new Lanestep.
   */
  static <T> T guard(Supplier<T> setUp) {
    String version = Engine.getDjlVersion();
    String supported = "Lanestep supports DJL " + String.join(", ", SUPPORTED);
    T result;
    try {
      // Loads the native library, or says why it cannot.
      Tensors.rehearse(Engine.getEngine("PyTorch"));
      result = setUp.get();
    } catch (LinkageError | ClassCastException e) {
      throw new IllegalStateException(
          "%s, in both ai.djl:api and pytorch-engine, and does not work with this one (%s): %s"
              .formatted(supported, version, e),
          e);
    }
    if (!SUPPORTED.contains(version)) {
      Log.warn(supported + ", and has not been tested with " + version);
    }
    return result;
  }
}
