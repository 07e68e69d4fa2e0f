package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** State in the caller's memory. Loops take one offset for all of it, or else it goes by tiles. */
final class CallerState<A> implements State<A> {
  private final ElementType<A> type;
  private final List<Slice<A>> moments;
  private final A @Nullable [] arrays;
  private final int start;

  CallerState(ElementType<A> type, List<Slice<A>> moments) {
    this.type = type;
    this.moments = moments;
    this.start = moments.isEmpty() ? 0 : moments.get(0).offset(0);
    this.arrays = arraysFromStart();
  }

  private A @Nullable [] arraysFromStart() {
    A[] found = type.slots(moments.size());
    for (int i = 0; i < found.length; i++) {
      Slice<A> moment = moments.get(i);
      if (moment.array == null || moment.offset(0) != start) {
        return null;
      }
      found[i] = moment.array;
    }
    return found;
  }

  int count() {
    return moments.size();
  }

  @Override
  public boolean inPlace() {
    return arrays != null;
  }

  @Override
  public A[] open(int at, int length, Workspace workspace) {
    if (arrays != null) {
      return arrays;
    }
    A[] tiles = workspace.of(type).stateTiles(moments.size());
    for (int i = 0; i < tiles.length; i++) {
      moments.get(i).read(at, length, tiles[i]);
    }
    return tiles;
  }

  @Override
  public int offset(int at) {
    return arrays != null ? start + at : 0;
  }

  @Override
  public void close(A[] opened, int at, int length, long t) {
    for (int i = 0; arrays == null && i < opened.length; i++) {
      moments.get(i).write(opened[i], at, length);
    }
  }
}
