package dev.lanestep.djl;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Times whole training on one batch: the forward pass, the backward pass and the step. */
public class TrainingBenchmark extends Contenders {
  /** Three layers of 1,024 on batches of 8, or of 128 on batches of 2,048. */
  @Param({"wide", "narrow"})
  public String model = "";

  private Network network;

  @Setup
  public void build() {
    network =
        switch (model) {
          case "wide" -> network(Network.perceptron(3, 1024), 8, 1024);
          case "narrow" -> network(Network.perceptron(3, 128), 2048, 128);
          default -> throw new IllegalArgumentException("No model " + model);
        };
  }

  @Benchmark
  public void batch() {
    network.train();
  }

  @TearDown
  public void close() {
    network.close();
  }
}
