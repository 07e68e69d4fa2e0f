package dev.lanestep.weights;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Saves and loads of weights take turns with the optimizers that hold them. */
class WeightsBesideStepsTest {
  private final float[] gradient = new float[100_000];
  private final Parameter parameter = Parameter.of("w", new float[gradient.length], gradient);
  private final List<Parameter> reshaped = List.of(parameter.withShape(1000, 100));
  private final Optimizer.Builder builder = Optimizer.builder(Sgd.defaults()).add(parameter);
  @TempDir private Path folder;

  @Test
  void noFileHasHalfAStep() throws IOException {
    Arrays.fill(gradient, -1);
    Optimizer optimizer = builder.learningRate(1).build();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> steps =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                optimizer.step();
              }
            });
    Path file = folder.resolve("w");
    try {
      for (int i = 0; i < 30 || optimizer.stepCount() == 0; i++) {
        Weights.save(file, reshaped);
        assertThat(Arrays.stream(TensorFile.read(file).values("w")).distinct().count()).isOne();
        Weights.load(file, reshaped);
      }
    } finally {
      done.set(true);
      steps.join();
    }
  }

  @Test
  void aScheduleMayNotLoad() throws IOException {
    Weights.save(folder.resolve("w"), reshaped);
    Optimizer optimizer =
        builder
            .learningRate(
                step -> {
                  try {
                    return Weights.load(folder.resolve("w"), reshaped).unused().size();
                  } catch (IOException e) {
                    throw new UncheckedIOException(e);
                  }
                })
            .build();
    assertThatIllegalStateException()
        .isThrownBy(optimizer::step)
        .withMessageContaining("between steps");
  }
}
