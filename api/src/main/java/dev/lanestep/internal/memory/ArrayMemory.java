package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Form;

/** All or part of an array. */
final class ArrayMemory extends Memory {
  ArrayMemory(int kind, Object array, int start, int length) {
    super(kind, array, start, ElementType.of(array), length);
  }

  @Override
  public void read(int at, int count, Object tile) {
    ElementType.copy(base, start + at, tile, 0, count);
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    ElementType.copy(tile, 0, base, start + at, count);
  }

  @Override
  double stored(int at) {
    return ElementType.get(base, start + at);
  }

  @Override
  public Memory negated() {
    return new ArrayMemory(kind ^ Form.NEGATED, base, start, length);
  }

  @Override
  public void addTo(Overlaps overlaps) {
    overlaps.add(base, start, length);
  }
}
