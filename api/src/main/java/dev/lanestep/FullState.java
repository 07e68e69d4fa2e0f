package dev.lanestep;

import dev.lanestep.kernel.ElementType;

/** State in the precision of the weights, which loops work on in place. */
final class FullState<A> implements State<A> {
  final A[] moments;

  FullState(ElementType<A> type, int moments, int length) {
    this.moments = type.allocate(moments, length);
  }

  @Override
  public boolean inPlace() {
    return true;
  }

  @Override
  public A[] open(int at, int length, Workspace workspace) {
    return moments;
  }

  @Override
  public int offset(int at) {
    return at;
  }

  @Override
  public void close(A[] opened, int at, int length, long t) {}
}
