package dev.lanestep.bench.contender;

import dev.lanestep.NonFinite;
import dev.lanestep.Updater;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import java.util.Arrays;

/** Lanestep's {@link Updater}, called once for each tensor as a hand-written trainer would. */
final class ByUpdater implements Contender {
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Tensor(float[] weights, float[] gradient, float[][] state) {}

  private final Updater updater;
  private final Tensor[] tensors;
  private long steps;

  ByUpdater(Scenario scenario) {
    updater =
        Updater.of(scenario.algorithm().rule())
            .withOnNonFinite(scenario.work().takesNorm() ? NonFinite.FAIL : NonFinite.UNCHECKED)
            .withThreads(scenario.threads());
    int states = updater.stateNames().size();
    tensors =
        Arrays.stream(scenario.lengths())
            .mapToObj(n -> new Tensor(Data.weights(n), Data.gradients(n), new float[states][n]))
            .toArray(Tensor[]::new);
  }

  @Override
  public void step() {
    steps++;
    for (Tensor tensor : tensors) {
      updater.apply(steps, Algorithm.RATE, tensor.weights, tensor.gradient, tensor.state);
    }
  }

  @Override
  public double weight(int index) {
    return tensors[tensors.length - 1].weights[index];
  }
}
