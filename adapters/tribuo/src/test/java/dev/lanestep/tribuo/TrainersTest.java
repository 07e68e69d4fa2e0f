package dev.lanestep.tribuo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.lanestep.tribuo.Data.Density;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.tribuo.Model;
import org.tribuo.Trainer;
import org.tribuo.classification.Label;
import org.tribuo.classification.evaluation.LabelEvaluator;
import org.tribuo.classification.sequence.LabelSequenceEvaluator;
import org.tribuo.classification.sgd.LabelObjective;
import org.tribuo.classification.sgd.crf.CRFTrainer;
import org.tribuo.classification.sgd.fm.FMClassificationTrainer;
import org.tribuo.classification.sgd.linear.LinearSGDTrainer;
import org.tribuo.classification.sgd.objectives.Hinge;
import org.tribuo.classification.sgd.objectives.LogMulticlass;
import org.tribuo.math.Parameters;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.optimisers.AdaGrad;
import org.tribuo.math.optimisers.ParameterAveraging;
import org.tribuo.regression.evaluation.RegressionEvaluator;
import org.tribuo.regression.sgd.fm.FMRegressionTrainer;
import org.tribuo.regression.sgd.objectives.SquaredLoss;

/** Trains in Tribuo's trainers twice from one seed, with its optimiser and with ours. */
class TrainersTest {
  private static final int EXAMPLES = 42;
  private static final int EPOCHS = 2;
  private static final int QUIET = -1;
  private static final long SEED = 7;

  /** Trains with an optimiser and scores the model on new examples, where 1 is perfect. */
  record Problem(String name, ToDoubleFunction<StochasticGradientOptimiser> score) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Arguments> cases() {
    List<Problem> problems = new ArrayList<>();
    for (Density density : Density.values()) {
      for (LabelObjective loss : List.of(new LogMulticlass(), new Hinge())) {
        problems.add(linear(loss, density, 1));
        problems.add(factorized(loss, density, 1));
      }
      problems.add(regression(density));
      problems.add(crf(density, 1));
    }
    // Tribuo itself cannot merge a mixed batch for a linear model, or a sparse one for an FM.
    problems.add(linear(new LogMulticlass(), Density.DENSE, 4));
    problems.add(linear(new Hinge(), Density.SPARSE, 4));
    problems.add(factorized(new LogMulticlass(), Density.DENSE, 4));
    problems.add(crf(Density.MIXED, 2));
    return problems.stream()
        .flatMap(problem -> Twins.rules().stream().map(twins -> arguments(problem, twins)));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void learnsTheSameWeightsAtEveryStep(Problem problem, Twins twins) {
    assertSameTraining(problem, twins.ours(), twins.reference());
  }

  @Test
  void worksInsideParameterAveraging() {
    assertSameTraining(
        linear(new LogMulticlass(), Density.MIXED, 1),
        new ParameterAveraging(new LanestepAdaGrad(0.3)),
        new ParameterAveraging(new AdaGrad(0.3)));
  }

  private static void assertSameTraining(
      Problem problem,
      StochasticGradientOptimiser optimiser,
      StochasticGradientOptimiser reference) {
    Recorder ours = new Recorder(optimiser);
    Recorder theirs = new Recorder(reference);
    double score = problem.score().applyAsDouble(ours);
    double expected = problem.score().applyAsDouble(theirs);

    assertThat(ours.history).hasSameSizeAs(theirs.history).hasSizeGreaterThan(20);
    for (int step = 0; step < ours.history.size(); step++) {
      assertThat(Tensors.relativeError(ours.history.get(step), theirs.history.get(step)))
          .as("the error of the weights after %d steps", step)
          .isLessThan(1e-10);
    }
    assertThat(score).isCloseTo(expected, within(1e-9)).isGreaterThan(0.6);
  }

  private static Problem linear(LabelObjective loss, Density density, int batch) {
    return classification(
        "linear, " + loss + ", batch " + batch,
        density,
        optimiser -> new LinearSGDTrainer(loss, optimiser, EPOCHS, QUIET, batch, SEED));
  }

  private static Problem factorized(LabelObjective loss, Density density, int batch) {
    return classification(
        "FM, " + loss + ", batch " + batch,
        density,
        optimiser ->
            new FMClassificationTrainer(loss, optimiser, EPOCHS, QUIET, batch, SEED, 2, 0.1));
  }

  private static Problem classification(
      String name, Density density, Function<StochasticGradientOptimiser, Trainer<Label>> trainer) {
    return new Problem(
        name + ", " + density,
        optimiser -> {
          Data data = data(density);
          Model<Label> model = trainer.apply(optimiser).train(data.labelled(EXAMPLES));
          return new LabelEvaluator().evaluate(model, data.labelled(EXAMPLES)).accuracy();
        });
  }

  private static Problem regression(Density density) {
    return new Problem(
        "FM regression, " + density,
        optimiser -> {
          Data data = data(density);
          var model =
              new FMRegressionTrainer(new SquaredLoss(), optimiser, 4, QUIET, SEED, 2, 0.1, false)
                  .train(data.targeted(EXAMPLES));
          return new RegressionEvaluator().evaluate(model, data.targeted(EXAMPLES)).averageR2();
        });
  }

  private static Problem crf(Density density, int batch) {
    return new Problem(
        "CRF, batch " + batch + ", " + density,
        optimiser -> {
          Data data = data(density);
          var model =
              new CRFTrainer(optimiser, EPOCHS, QUIET, batch, SEED).train(data.sequences(EXAMPLES));
          return new LabelSequenceEvaluator().evaluate(model, data.sequences(EXAMPLES)).accuracy();
        });
  }

  private static Data data(Density density) {
    return new Data(3, 12, density, 9, 0.2);
  }

  /** Notes the weights before every step, and at the end. */
  private static final class Recorder extends Wrapper {
    final List<double[]> history = new ArrayList<>();
    private Parameters parameters;

    Recorder(StochasticGradientOptimiser inner) {
      super(inner);
    }

    @Override
    public void initialise(Parameters parameters) {
      this.parameters = parameters;
      super.initialise(parameters);
    }

    @Override
    public Tensor[] step(Tensor[] updates, double weight) {
      history.add(Tensors.flatten(parameters.get()));
      return super.step(updates, weight);
    }

    @Override
    public void finalise() {
      super.finalise();
      history.add(Tensors.flatten(parameters.get()));
    }
  }
}
