package dev.lanestep;

import org.jspecify.annotations.Nullable;

/**
 * A key of a checkpoint. A parameter's are {@code role/name}: no role has a slash and no other key
 * has one, so no choice of names can make two collide.
 *
 * @param number its place among the {@link Keys} of an optimizer
 */
record Key(int number, String role, @Nullable String escapedName) {
  @Override
  public String toString() {
    return escapedName == null ? role : role + '/' + escapedName;
  }
}
