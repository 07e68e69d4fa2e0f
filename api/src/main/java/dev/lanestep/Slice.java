package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.lang.reflect.Array;
import java.util.Objects;

/** A run of the caller's array. */
record Slice<A>(ElementType<A> type, A array, int offset, int length) {
  static <A> Slice<A> whole(String what, ElementType<A> type, A array) {
    return new Slice<>(type, array, 0, lengthOf(what, array));
  }

  static <A> Slice<A> part(String what, ElementType<A> type, A array, int offset, int length) {
    Arguments.checkSlice(what, lengthOf(what, array), offset, length);
    return new Slice<>(type, array, offset, length);
  }

  private static int lengthOf(String what, Object array) {
    return Array.getLength(Objects.requireNonNull(array, () -> what + ": the array is null"));
  }
}
