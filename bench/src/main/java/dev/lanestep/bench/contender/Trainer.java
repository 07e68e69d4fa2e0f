package dev.lanestep.bench.contender;

import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;

/** Stands for a trainer's own arithmetic, which shares the JVM with Lanestep's. */
public final class Trainer implements Contender {
  /** The width of its vectors. Lanestep's are wider wherever there is AVX2. */
  public static final int BITS = 128;

  private final float[] input;
  private final float[] output;
  private final boolean inVectors;

  Trainer(Scenario scenario, boolean inVectors) {
    input = Data.gradients(Math.toIntExact(scenario.elements()));
    output = Data.weights(input.length);
    this.inVectors = inVectors;
    if (inVectors) {
      VectorLoops.warmUp(scratch -> VectorLoops.blend(scratch, scratch));
    }
  }

  @Override
  public void step() {
    if (inVectors) {
      VectorLoops.blend(input, output);
    } else {
      PlainLoops.blend(input, output);
    }
  }

  @Override
  public double weight(int index) {
    return output[index];
  }
}
