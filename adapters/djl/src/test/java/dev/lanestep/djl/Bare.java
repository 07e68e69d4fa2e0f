package dev.lanestep.djl;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.LambdaBlock;
import ai.djl.nn.Parameter;
import ai.djl.training.GradientCollector;
import java.util.function.Supplier;

/** A model that is only a list of arrays, named p0, p1 and so on. */
final class Bare implements AutoCloseable {
  final Model model = Model.newInstance("bare");
  final NDManager manager = model.getNDManager();
  Block block;
  LanestepTrainer trainer;

  void start(WithTrainers.Description description, NDArray... arrays) {
    block =
        new LambdaBlock(input -> input) {
          {
            for (int i = 0; i < arrays.length; i++) {
              addParameter(
                  Parameter.builder()
                      .setName("p" + i)
                      .setType(Parameter.Type.WEIGHT)
                      .optArray(arrays[i])
                      .build());
            }
          }
        };
    model.setBlock(block);
    trainer = LanestepTrainer.of(model, Network.config(), description);
    trainer.initialize(new Shape(1));
  }

  /** Steps on the gradient of a sum. */
  void step(Supplier<NDArray> terms) {
    try (GradientCollector collector = trainer.newGradientCollector()) {
      collector.backward(terms.get().sum());
    }
    trainer.step();
  }

  @Override
  public void close() {
    model.close();
  }
}
