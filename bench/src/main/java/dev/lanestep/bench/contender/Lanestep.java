package dev.lanestep.bench.contender;

import dev.lanestep.Adam;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.Rule;
import dev.lanestep.StatePrecision;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Lanestep, through its public API. */
final class Lanestep implements Contender {
  private final List<float[]> gradients = new ArrayList<>();
  private final Optimizer optimizer;
  private final int microBatches;
  private Object lastWeights = new float[0];
  private Runnable backward = () -> {};
  private int batch;

  Lanestep(Scenario scenario, NonFinite policy, StatePrecision precision) {
    Work work = scenario.work();
    Rule rule = scenario.algorithm().rule();
    if (work == Work.SPARSE && rule instanceof Adam adam) {
      rule = adam.withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION); // As SparseAdam has it.
    }
    Optimizer.Builder builder =
        Optimizer.builder(rule)
            .learningRate(Algorithm.RATE)
            .onNonFinite(policy)
            .statePrecision(precision)
            .zeroGradients(work == Work.WHOLE || work == Work.SPARSE)
            .threads(scenario.threads());
    if (work == Work.WHOLE) {
      builder.clipNorm(Work.CLIP);
    }
    int[] lengths = scenario.lengths();
    for (int i = 0; i < lengths.length; i++) {
      builder.add(work == Work.SPARSE ? table(lengths[i]) : dense("p" + i, lengths[i], work));
    }
    optimizer = builder.build();
    microBatches = work.microBatches;
  }

  private Parameter dense(String name, int length, Work work) {
    float[] weights = Data.weights(length);
    float[] gradient = Data.gradients(length);
    if (work == Work.DOUBLE) {
      double[] wide = Data.widen(weights);
      lastWeights = wide;
      return Parameter.of(name, wide, Data.widen(gradient));
    }
    lastWeights = weights;
    gradients.add(gradient);
    return Parameter.of(name, weights, gradient);
  }

  private Parameter table(int rows) {
    float[] weights = Data.weights(rows * Data.SPARSE_WIDTH);
    float[] values = Data.gradients(Data.SPARSE_ROWS * Data.SPARSE_WIDTH);
    int[][] batches = Data.rowBatches(rows);
    RowGradient<float[]> gradient = RowGradient.ofFloats(rows, Data.SPARSE_WIDTH);
    backward = () -> gradient.add(batches[batch++ % batches.length], values);
    lastWeights = weights;
    return Parameter.ofRows("table", weights, gradient);
  }

  Lanestep afterZeros() {
    step();
    gradients.forEach(gradient -> Arrays.fill(gradient, 0));
    for (int i = 0; i < 2000; i++) {
      step();
    }
    return this;
  }

  Lanestep afterSkip() {
    gradients.get(0)[0] = Float.NaN;
    step();
    refill();
    return this;
  }

  @Override
  public void step() {
    backward.run();
    for (int i = 0; i < microBatches; i++) {
      optimizer.accumulate(32);
    }
    optimizer.step();
  }

  @Override
  public void refill() {
    gradients.forEach(Data::refill);
  }

  @Override
  public double weight(int index) {
    return Array.getDouble(lastWeights, index);
  }
}
