package dev.lanestep.dl4j;

import java.util.function.ToLongFunction;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** Where an array's first element lies. Versions of ND4J differ in this, so it is proved once. */
final class Addresses {
  private static volatile boolean proved;

  private Addresses() {}

  static long of(INDArray array) {
    if (!proved) {
      prove(Addresses::reported);
      proved = true;
    }
    return reported(array);
  }

  /** Of a buffer's several addresses, only this one includes the offset of a view. */
  private static long reported(INDArray array) {
    return array.data().addressPointer().address();
  }

  /** Tries a reshaped view of a view, which is what DL4J passes for a block. */
  static void prove(ToLongFunction<INDArray> address) {
    try (INDArray whole = Nd4j.createUninitializedDetached(DataType.FLOAT, 16)) {
      INDArray view =
          whole.get(NDArrayIndex.interval(3, 16)).get(NDArrayIndex.interval(2, 10)).reshape(2, 4);
      if (address.applyAsLong(view) - address.applyAsLong(whole) != (3 + 2) * Float.BYTES) {
        throw new IllegalStateException(
            "In this version of ND4J a view's address lacks its offset, so Lanestep would update the"
                + " wrong memory. Use DL4J 1.0.0-M2.1, or DL4J's own updater.");
      }
    }
  }
}
