package dev.lanestep.djl;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.TranslateException;
import java.io.IOException;
import java.util.Locale;

/** Trains a network to tell the inside of a circle from the outside, with DJL's Adam and ours. */
public final class Example {
  private Example() {}

  public static void main(String[] args) throws IOException, TranslateException {
    train("DJL's Adam", adam());
    train("on Lanestep", LanestepOptimizer.of(adam()));
  }

  private static Optimizer adam() {
    return Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.02f)).build();
  }

  private static void train(String title, Optimizer optimizer)
      throws IOException, TranslateException {
    Engine.getInstance().setRandomSeed(1);
    Loss loss = Loss.softmaxCrossEntropyLoss();
    try (Model model = Model.newInstance("circle")) {
      model.setBlock(
          new SequentialBlock()
              .add(Linear.builder().setUnits(32).build())
              .add(Activation.tanhBlock())
              .add(Linear.builder().setUnits(2).build()));
      NDArray points = model.getNDManager().randomNormal(new Shape(2000, 2));
      NDArray inside = points.norm(new int[] {1}).lt(1.2f).toType(DataType.INT64, false);
      ArrayDataset dataset =
          new ArrayDataset.Builder()
              .setData(points.get(":1000"))
              .optLabels(inside.get(":1000"))
              .setSampling(50, false)
              .build();

      try (Trainer trainer =
          model.newTrainer(new DefaultTrainingConfig(loss).optOptimizer(optimizer))) {
        trainer.initialize(new Shape(1, 2));
        EasyTrain.fit(trainer, 10, dataset, null);

        NDList scores = trainer.evaluate(new NDList(points.get("1000:")));
        NDArray truth = inside.get("1000:");
        System.out.printf(
            Locale.ROOT,
            "%-12s held-out loss %.4f, %d of 1000 right%n",
            title,
            loss.evaluate(new NDList(truth), scores).getFloat(),
            scores.head().argMax(1).eq(truth).countNonzero().getLong());
      }
    }
  }
}
