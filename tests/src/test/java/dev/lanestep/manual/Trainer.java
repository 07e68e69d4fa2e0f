package dev.lanestep.manual;

import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import java.nio.file.Path;
import java.util.List;

/** What the manual's snippets leave to the reader: a small model whose best weights are all 1. */
public abstract class Trainer {
  /** Stands for a reader's batch of examples. */
  public record MicroBatch(int size) {}

  protected final int n = 6;
  protected final float[] weights = new float[n];
  protected final float[] gradient = new float[n];
  protected final float[] bias = new float[2];
  protected final float[] biasGradient = new float[2];

  protected final Parameter backbone = Parameter.of("backbone", weights, gradient);
  protected final Parameter head = Parameter.of("head", bias, biasGradient);
  protected final List<Parameter> parameters = List.of(backbone, head);
  protected final List<MicroBatch> microBatches = List.of(new MicroBatch(8), new MicroBatch(3));
  protected final double loss = 1;
  protected final Path file;

  protected Optimizer.Builder builder =
      Optimizer.builder(AdamW.defaults()).learningRate(0.01).add(parameters);
  protected Optimizer optimizer = builder.build();

  protected Trainer(Path folder) {
    file = folder.resolve("run.safetensors");
  }

  /** Writes the gradient of half the squared distance from the best weights. */
  protected void backward(Object... batch) {
    for (int i = 0; i < n; i++) {
      gradient[i] = weights[i] - 1;
      biasGradient[i % 2] = bias[i % 2] - 1;
    }
  }

  protected void evaluate() {}
}
