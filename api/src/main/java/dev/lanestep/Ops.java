package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.Tiered;
import org.jspecify.annotations.Nullable;

/** The rule-free loops of each element type, loaded and warmed up on first use. */
final class Ops {
  // Cached here, as a look-up in Kernels would cost more than a short loop.
  private static volatile @Nullable Tiered<ArrayOps<float[]>> floats;
  private static volatile @Nullable Tiered<ArrayOps<double[]>> doubles;

  private Ops() {}

  @SuppressWarnings("unchecked") // There are only these two element types.
  static <A> Tiered<ArrayOps<A>> of(ElementType<A> type) {
    Tiered<?> known = type == ElementType.FLOAT ? floats : doubles;
    if (known != null) {
      return (Tiered<ArrayOps<A>>) known;
    }
    if (type == ElementType.FLOAT) {
      floats = WarmUp.request(Kernels.ops(ElementType.FLOAT));
    } else {
      doubles = WarmUp.request(Kernels.ops(ElementType.DOUBLE));
    }
    return Kernels.ops(type);
  }
}
