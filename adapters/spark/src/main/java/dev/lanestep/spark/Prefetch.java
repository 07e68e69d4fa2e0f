package dev.lanestep.spark;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Brings the objects of the next few examples into the processor's cache. Sorted by hash, examples
 * are scattered in memory, and a function would wait for each object of each in turn. Read level by
 * level, their cache misses overlap. It changes nothing.
 */
final class Prefetch {
  static final int EXAMPLES = 32;

  /** As many as a label and a sparse vector take, in a pair. */
  private static final int OBJECTS_PER_EXAMPLE = 5;

  private static final ClassValue<Field[]> REFERENCES =
      new ClassValue<>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
          try {
            return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .filter(owner -> !owner.getModule().isNamed()) // The JDK's own are closed.
                .flatMap(owner -> Arrays.stream(owner.getDeclaredFields()))
                .filter(field -> !field.getType().isPrimitive())
                .filter(
                    field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                .filter(Field::trySetAccessible)
                .toArray(Field[]::new);
          } catch (NoClassDefFoundError e) { // A field's type may be of an optional library.
            return new Field[0];
          }
        }
      };

  private Prefetch() {}

  static void from(Object[] examples, int first) {
    Object[] queue = new Object[EXAMPLES * OBJECTS_PER_EXAMPLE];
    Class<?>[] types = new Class<?>[queue.length];
    int end = Math.min(EXAMPLES, examples.length - first);
    System.arraycopy(examples, first, queue, 0, end);
    for (int at = 0; at < end; ) {
      int levelEnd = end;
      for (int i = at; i < levelEnd; i++) { // A loop this short has many loads in flight.
        types[i] = queue[i] == null ? Object.class : queue[i].getClass();
      }
      for (; at < levelEnd && end < queue.length; at++) {
        for (Field field : REFERENCES.get(types[at])) {
          if (end < queue.length) {
            queue[end++] = read(field, queue[at]);
          }
        }
      }
      at = levelEnd;
    }
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("cannot read " + field, e);
    }
  }
}
