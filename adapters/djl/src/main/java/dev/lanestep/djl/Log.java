package dev.lanestep.djl;

/** The adapter's warnings, under the name of its public class. */
final class Log {
  private Log() {}

  static void warn(String message) {
    System.getLogger("dev.lanestep.djl.LanestepOptimizer")
        .log(System.Logger.Level.WARNING, message);
  }
}
