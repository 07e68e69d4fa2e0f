package dev.lanestep.kernel.loop;

import dev.lanestep.kernel.Bfloat16;
import dev.lanestep.kernel.NativeView;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The vectors of this machine. */
public final class Lanes {
  /** Names a narrower width, for trainers whose own loops use one. */
  public static final String WIDTH_PROPERTY = "lanestep.vectorBits";

  /** Sums have 16 columns of floats, or 8 pairs of doubles, so no vector may be wider. */
  private static final int MAX_BITS = 512;

  private static final int BITS =
      Math.min(
          Integer.getInteger(WIDTH_PROPERTY, MAX_BITS),
          Math.min(MAX_BITS, Integer.highestOneBit(VectorShape.preferredShape().vectorBitSize())));

  static final VectorShape SHAPE = VectorShape.forBitSize(BITS);

  private Lanes() {}

  /** The width in use. */
  public static int bits() {
    return BITS;
  }

  /** The shape, for the classes that the build derives. */
  public static <E> VectorSpecies<E> species(Class<E> element) {
    return SHAPE.withLanes(element);
  }

  /** {@code (Object bytes, long offset)} to a vector. The JDKs have no such method in common. */
  public static MethodHandle nativeLoad(Class<?> vector, VectorSpecies<?> species) {
    try {
      MethodType type = nativeAccess(vector).insertParameterTypes(0, VectorSpecies.class);
      MethodHandle load = MethodHandles.lookup().findStatic(vector, "from" + source(), type);
      return adapt(load.bindTo(species), MethodType.methodType(vector, Object.class, long.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JDK's vectors cannot be loaded from native memory", e);
    }
  }

  /** {@code (vector, Object bytes, long offset)} to nothing. */
  public static MethodHandle nativeStore(Class<?> vector) {
    try {
      return adapt(
          MethodHandles.lookup().findVirtual(vector, "into" + source(), nativeAccess(void.class)),
          MethodType.methodType(void.class, vector, Object.class, long.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JDK's vectors cannot be stored to native memory", e);
    }
  }

  private static String source() {
    return NativeView.USES_SEGMENTS ? "MemorySegment" : "ByteBuffer";
  }

  private static MethodType nativeAccess(Class<?> result) throws ClassNotFoundException {
    return NativeView.USES_SEGMENTS
        ? MethodType.methodType(
            result, Class.forName("java.lang.foreign.MemorySegment"), long.class, ByteOrder.class)
        : MethodType.methodType(result, ByteBuffer.class, int.class, ByteOrder.class);
  }

  private static MethodHandle adapt(MethodHandle access, MethodType type) {
    return MethodHandles.explicitCastArguments(
        MethodHandles.insertArguments(access, type.parameterCount(), ByteOrder.nativeOrder()),
        type);
  }

  /** What compact state needs. */
  public static final class Ints {
    public static final VectorSpecies<Integer> SPECIES = species(int.class);
    public static final Class<? extends IntVector> TYPE =
        SPECIES.vectorType().asSubclass(IntVector.class);

    public static final Class<? extends ShortVector> SHORTS =
        species(short.class).vectorType().asSubclass(ShortVector.class);

    @SuppressWarnings("MutablePublicArray") // Vectors are loaded only from arrays.
    public static final int[] LANE_NOISE =
        IntStream.range(0, SPECIES.length()).map(lane -> lane * Bfloat16.NOISE_STRIDE).toArray();

    private Ints() {}
  }
}
