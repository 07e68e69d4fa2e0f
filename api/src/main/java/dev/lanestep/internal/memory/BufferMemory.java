package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.NativeView;
import java.nio.Buffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A float or double buffer that views bytes. Vectors reach it if those are native, and in order.
 */
final class BufferMemory extends Memory {
  /** A slice of the caller's buffer, so that nobody else can move its limit. */
  private final Buffer buffer;

  private final Address address;

  private BufferMemory(int kind, Object base, Buffer buffer, Address address) {
    super(
        kind,
        base,
        0,
        buffer instanceof FloatBuffer ? ElementType.FLOAT : ElementType.DOUBLE,
        buffer.capacity());
    this.buffer = buffer;
    this.address = address;
  }

  static Memory of(Buffer slice) {
    Address address = Address.of(slice);
    ByteOrder order =
        slice instanceof FloatBuffer floats ? floats.order() : ((DoubleBuffer) slice).order();
    Object bytes =
        slice.isDirect() && order.equals(ByteOrder.nativeOrder()) ? address.bytes() : null;
    return bytes == null
        ? new BufferMemory(Form.OPAQUE, slice, slice, address)
        : new BufferMemory(Form.NATIVE, new NativeView(slice, bytes), slice, address);
  }

  @Override
  public void read(int at, int count, Object tile) {
    if (buffer instanceof FloatBuffer floats) {
      floats.get(at, (float[]) tile, 0, count);
    } else {
      ((DoubleBuffer) buffer).get(at, (double[]) tile, 0, count);
    }
  }

  @Override
  public void write(Object tile, int at, int count, long step) {
    if (buffer instanceof FloatBuffer floats) {
      floats.put(at, (float[]) tile, 0, count);
    } else {
      ((DoubleBuffer) buffer).put(at, (double[]) tile, 0, count);
    }
  }

  @Override
  double stored(int at) {
    return buffer instanceof FloatBuffer floats ? floats.get(at) : ((DoubleBuffer) buffer).get(at);
  }

  @Override
  public Memory negated() {
    return new BufferMemory(kind ^ Form.NEGATED, base, buffer, address);
  }

  @Override
  public boolean canVanish() {
    return length > 0;
  }

  @Override
  public @Nullable String obstacle() {
    try {
      stored(0);
      return null;
    } catch (RuntimeException e) { // Which class depends on the JDK.
      return "its memory is closed, or confined to another thread";
    }
  }

  @Override
  public void addTo(Overlaps overlaps) {
    overlaps.add(address.memory(), address.offset(), (long) type.bytes * length);
  }
}
