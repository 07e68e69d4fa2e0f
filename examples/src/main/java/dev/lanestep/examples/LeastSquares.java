package dev.lanestep.examples;

import static java.util.stream.Collectors.averagingDouble;

import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Fits a linear model in closed form and by descent, then again with a column duplicated. */
@Command(name = "least-squares", description = "Fits the diabetes data in eight ways.")
final class LeastSquares implements Runnable {
  private static final int BODY_MASS_COLUMN = 2;
  private static final int EPOCHS = 2000;
  private static final int BATCH = 32;
  private static final long SEED = 1;
  private static final double TOLERANCE = 1e-3;

  @Mixin private Pictures pictures = new Pictures();

  /** A method's result, and its mean squared error after each epoch. */
  private record Fit(String name, Result result, List<Double> losses) {}

  private static List<Fit> fitEveryWay(Regression problem) {
    int all = problem.squaredErrors().size();
    Sampling batches = Sampling.shuffled(BATCH, SEED);
    Sgd plain = Sgd.defaults();
    return List.of(
        fit(problem, "batch descent", plain, 0.2, Sampling.fullBatch(), all),
        fit(problem, "online descent", plain, 0.002, Sampling.online(SEED), 1),
        fit(problem, "mini-batch descent", plain, 0.03, batches, BATCH),
        fit(problem, "momentum", plain.withMomentum(0.9), 0.1, Sampling.fullBatch(), all),
        fit(problem, "Adam", Adam.defaults(), 0.5, batches, BATCH),
        fit(problem, "AdamW", AdamW.defaults().withWeightDecay(1e-4), 0.5, batches, BATCH),
        fitByLbfgs(problem));
  }

  /** Each evaluation reads all the examples, and so is an epoch. */
  private static Fit fitByLbfgs(Regression problem) {
    FiniteSum loss = problem.squaredErrors();
    FiniteSum.TermsWithValues terms = (FiniteSum.TermsWithValues) loss.terms();
    List<Double> losses = new ArrayList<>();
    FiniteSum watched =
        FiniteSum.withValues(
            loss.size(),
            (i, w, sum) -> {
              if (i == 0) {
                losses.add(problem.meanSquaredError(w));
              }
              return terms.evaluate(i, w, sum);
            });
    Result result =
        Lbfgs.defaults().withTolerance(TOLERANCE).minimize(watched, new double[problem.columns()]);
    return new Fit("L-BFGS", result, losses);
  }

  private static Fit fit(
      Regression problem, String name, Rule rule, double rate, Sampling sampling, int batchSize) {
    FiniteSum loss = problem.squaredErrors();
    long stepsPerEpoch = (loss.size() + batchSize - 1L) / batchSize;
    long maxSteps = EPOCHS * stepsPerEpoch;
    // Sampled gradients are noisy, so the point settles only as the rate falls.
    Schedule schedule =
        stepsPerEpoch == 1 ? Schedule.constant(rate) : Schedule.cosine(rate, 0, maxSteps);
    List<Double> losses = new ArrayList<>();
    Result result =
        Minimizer.of(rule, schedule)
            .withTolerance(TOLERANCE)
            .withMaxSteps(maxSteps)
            .withProgress(
                (steps, w) -> {
                  if (steps % stepsPerEpoch == 0) {
                    losses.add(problem.meanSquaredError(w));
                  }
                  return true;
                })
            .minimize(loss, sampling, new double[problem.columns()]);
    return new Fit(name, result, losses);
  }

  @Override
  public void run() {
    Regression plain = Regression.diabetes();
    double least = plain.meanSquaredError(plain.closedForm().orElseThrow());
    List<Chart> charts =
        List.of(
            compare("Ten measurements and an intercept", plain, least),
            compare("With a column duplicated", plain.withCopyOfColumn(BODY_MASS_COLUMN), least));
    pictures.save("least-squares", charts, 2, 700, 500);
  }

  private static Chart compare(String title, Regression problem, double least) {
    System.out.println(title);
    System.out.println(
        problem
            .closedForm()
            .map(w -> "closed form: mean squared error %.3f".formatted(problem.meanSquaredError(w)))
            .orElse(
                "closed form: none, as the normal equations are singular (%d columns, rank %d)"
                    .formatted(problem.columns(), problem.rank())));
    System.out.printf(
        "%-19s %-10s %6s %19s%n", "method", "outcome", "epochs", "mean squared error");
    List<Fit> fits = fitEveryWay(problem);
    for (Fit fit : fits) {
      System.out.printf(
          "%-19s %-10s %,6d %19.3f%n",
          fit.name,
          fit.result.reason(),
          fit.losses.size(),
          problem.meanSquaredError(fit.result.point()));
    }
    System.out.println();
    return draw(title, fits, least);
  }

  private static Chart draw(String title, List<Fit> fits, double least) {
    Chart chart =
        new Chart(
            title,
            Chart.logAxis("epoch", 1, EPOCHS * 1.1, 1),
            Chart.logAxis("mean squared error above %.3f".formatted(least), 1e-5, 1e5, 2));
    for (int i = 0; i < fits.size(); i++) {
      chart.line(fits.get(i).name, Chart.COLOURS.get(i), 2, curve(fits.get(i).losses, least));
    }
    return chart;
  }

  /**
   * Averages over runs of epochs that widen with the axis, so that no curve's noise hides another.
   */
  private static List<double[]> curve(List<Double> losses, double least) {
    List<double[]> curve = new ArrayList<>();
    for (int from = 0, to; from < losses.size(); from = to) {
      to = Math.min(from + 1 + from / 16, losses.size());
      double mean = losses.subList(from, to).stream().collect(averagingDouble(loss -> loss));
      curve.add(new double[] {(from + 1 + to) / 2.0, mean - least});
    }
    return curve;
  }
}
