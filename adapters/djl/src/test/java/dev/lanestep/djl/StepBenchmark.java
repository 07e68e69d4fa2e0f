package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.nn.core.Linear;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Times {@code Trainer.step()}, with the copy of each gradient that DJL makes on the way. */
public class StepBenchmark extends Contenders {
  /**
   * One square matrix, which may also be given by its side; or 100 layers of 64, each with a bias,
   * and an output layer.
   */
  @Param({"16K", "1M", "16M", "layers"})
  public String model = "";

  private Network network;
  private final NDList gradients = new NDList();
  private final NDList noise = new NDList();

  @Setup
  public void build() {
    network =
        switch (model) {
          case "16K" -> matrix(128);
          case "1M" -> matrix(1024);
          case "16M" -> matrix(4096);
          case "layers" -> network(Network.perceptron(100, 64), 8, 64);
          default -> matrix(Integer.parseInt(model));
        };
    network.backward();
    network.parameters().forEach(p -> gradients.add(p.getArray().getGradient()));
    // Not those of backward(), some of whose squares are subnormal and slow on some processors.
    for (NDArray gradient : gradients) {
      noise.add(gradient.getManager().randomNormal(gradient.getShape()));
    }
  }

  private Network matrix(int side) {
    Linear layer = Linear.builder().setUnits(side).optBias(false).build();
    return network(layer, 8, side);
  }

  /** Stands in for a backward pass, as every step clears the gradients. */
  @Setup(Level.Invocation)
  public void refill() {
    for (int i = 0; i < gradients.size(); i++) {
      gradients.get(i).addi(noise.get(i));
    }
  }

  @Benchmark
  public void step() {
    network.trainer.step();
  }

  @TearDown
  public void close() {
    network.close();
  }
}
