package dev.lanestep.dl4j;

import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Puts back a gradient that a step has overwritten, without waking any of ND4J's threads. */
record Refill(INDArray gradient, INDArray saved) implements Runnable {
  Refill(INDArray gradient) {
    this(gradient, gradient.dup());
  }

  @Override
  public void run() {
    Pointer.memcpy(
        gradient.data().addressPointer(),
        saved.data().addressPointer(),
        saved.length() * saved.dataType().width());
  }
}
