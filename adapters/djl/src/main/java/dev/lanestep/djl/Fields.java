package dev.lanestep.djl;

import java.lang.reflect.Field;

/** Reads private fields of DJL. One that another version lacks is a {@link LinkageError}. */
final class Fields {
  private Fields() {}

  static Field find(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  static Object read(Field field, Object instance) {
    try {
      return field.get(instance);
    } catch (IllegalAccessException e) {
      throw new LinkageError(e.toString(), e);
    }
  }
}
