package dev.lanestep.minimize;

/** Refuses bad arguments. */
final class Require {
  private Require() {}

  static void that(boolean holds, String requirement, Object actual) {
    if (!holds) {
      throw new IllegalArgumentException(requirement + ", but is " + actual);
    }
  }
}
