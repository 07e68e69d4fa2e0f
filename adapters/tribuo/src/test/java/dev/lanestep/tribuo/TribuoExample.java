package dev.lanestep.tribuo;

import dev.lanestep.tribuo.Data.Density;
import java.util.Locale;
import org.tribuo.Dataset;
import org.tribuo.Model;
import org.tribuo.classification.Label;
import org.tribuo.classification.evaluation.LabelEvaluator;
import org.tribuo.classification.sgd.linear.LinearSGDTrainer;
import org.tribuo.classification.sgd.objectives.LogMulticlass;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.optimisers.AdaGrad;

/** Trains a logistic regression with Tribuo's AdaGrad and with Lanestep's. */
public final class TribuoExample {
  private TribuoExample() {}

  public static void main(String[] args) {
    Data data = new Data(5, 40, Density.DENSE, 0, 1.2);
    Dataset<Label> training = data.labelled(500);
    Dataset<Label> test = data.labelled(500);

    report("Tribuo", new AdaGrad(1.0, 0.1), training, test);
    report("Lanestep", new LanestepAdaGrad(1.0, 0.1), training, test); // The one change.
  }

  private static void report(
      String name,
      StochasticGradientOptimiser optimiser,
      Dataset<Label> training,
      Dataset<Label> test) {
    int epochs = 3;
    int noProgressLog = -1;
    long seed = 1;
    Model<Label> model =
        new LinearSGDTrainer(new LogMulticlass(), optimiser, epochs, noProgressLog, seed)
            .train(training);
    double accuracy = new LabelEvaluator().evaluate(model, test).accuracy();
    System.out.printf(Locale.ROOT, "%-8s accuracy %.3f%n", name, accuracy);
  }
}
