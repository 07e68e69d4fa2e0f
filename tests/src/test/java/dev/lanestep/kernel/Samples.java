package dev.lanestep.kernel;

import java.lang.reflect.Array;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Seeded arrays of either precision, in which about every third value is an awkward one. */
final class Samples<A> {
  private final ElementType<A> type;
  private final SplittableRandom random;
  private final double[] awkward;

  Samples(ElementType<A> type, long seed) {
    this.type = type;
    this.random = new SplittableRandom(seed);
    double tiny = type.minNormal();
    double huge = type.max();
    this.awkward =
        new double[] {0, tiny / 0x1p20, tiny, Math.sqrt(tiny), Math.sqrt(huge), huge / 2, huge};
  }

  static List<ElementType<?>> types() {
    return List.of(ElementType.FLOAT, ElementType.DOUBLE);
  }

  static double[] toDoubles(Object array) {
    return IntStream.range(0, Array.getLength(array))
        .mapToDouble(i -> Array.getDouble(array, i))
        .toArray();
  }

  /** The value that an element holds after {@code value} is stored in it. */
  double round(double value) {
    return type == ElementType.FLOAT ? (float) value : value;
  }

  A of(double... values) {
    A array = type.allocate(values.length);
    for (int i = 0; i < values.length; i++) {
      if (array instanceof float[] floats) {
        floats[i] = (float) values[i];
      } else {
        ((double[]) array)[i] = values[i];
      }
    }
    return array;
  }

  A ordinary(int length) {
    return of(random.doubles(length, -2, 2).toArray());
  }

  A signed(int length) {
    return of(random.doubles(length, -2, 2).map(x -> Math.copySign(magnitude(), x)).toArray());
  }

  A nonNegative(int length) {
    return of(IntStream.range(0, length).mapToDouble(i -> magnitude()).toArray());
  }

  private double magnitude() {
    return random.nextInt(3) == 0 ? awkward[random.nextInt(awkward.length)] : random.nextDouble(2);
  }
}
