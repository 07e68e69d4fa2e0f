package dev.lanestep.examples;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.NaturalGradient;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import java.awt.Color;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * Sends L-BFGS and the rules down Rosenbrock's curved valley, {@code 100 (y - x^2)^2 + (1 - x)^2}.
 */
@Command(name = "rosenbrock", description = "Compares the methods in Rosenbrock's valley.")
final class Rosenbrock implements Runnable {
  static final RmsProp RMS_PROP =
      RmsProp.defaults().withDecay(0.9).withEpsilonPlacement(EpsilonPlacement.INSIDE_ROOT);

  private static final double[] START = {0.5, 0.3};
  private static final double[] MINIMUM = {1, 1};
  private static final double RATE = 0.01;
  private static final double TOLERANCE = 1e-3;
  private static final int STEPS_DRAWN = 30_000;
  private static final double[] CONTOURS = {0.001, 0.01, 0.05, 0.15, 0.4, 1, 3, 8, 20, 45, 90};

  @Mixin private Pictures pictures = new Pictures();

  record Run(String name, Result result, List<double[]> path) {}

  private static double evaluate(double[] point, double[] gradient) {
    double x = point[0];
    double aboveFloor = point[1] - x * x;
    gradient[0] = -400 * x * aboveFloor - 2 * (1 - x);
    gradient[1] = 200 * aboveFloor;
    return 100 * aboveFloor * aboveFloor + (1 - x) * (1 - x);
  }

  private static List<Run> runEveryMethod() {
    Sgd momentum = Sgd.defaults().withMomentum(0.9);
    return List.of(
        descendByLbfgs(),
        descend("gradient descent", Sgd.defaults(), RATE),
        descend("gradient descent, rate 0.001", Sgd.defaults(), 0.001),
        descend("momentum", momentum, RATE),
        descend("momentum, rate 0.001", momentum, 0.001),
        descend("Nesterov", momentum.withNesterov(true), RATE),
        descend("Nesterov, rate 0.001", momentum.withNesterov(true), 0.001),
        descend("AdaGrad", AdaGrad.defaults().withEpsilon(1e-8), RATE),
        descend("RMSProp", RMS_PROP, RATE),
        descend("Adam", Adam.defaults(), RATE),
        descend("AdamW", AdamW.defaults(), RATE),
        descend("natural gradient", NaturalGradient.defaults(), RATE));
  }

  private static Run descendByLbfgs() {
    List<double[]> path = new ArrayList<>(List.of(START));
    Result result =
        Lbfgs.defaults()
            .withTolerance(TOLERANCE)
            .withProgress((steps, point) -> path.add(point.clone()))
            .minimize(Rosenbrock::evaluate, START);
    return new Run("L-BFGS", result, path);
  }

  static Run descend(String name, Rule rule, double rate) {
    List<double[]> path = new ArrayList<>(List.of(START));
    Result result =
        Minimizer.of(rule, rate)
            .withTolerance(TOLERANCE)
            .withMaxSteps(1_000_000)
            .withProgress(
                (steps, point) -> {
                  if (steps <= STEPS_DRAWN) {
                    path.add(point.clone());
                  }
                  return true;
                })
            .minimize(Rosenbrock::evaluate, START);
    return new Run(name, result, path);
  }

  @Override
  public void run() {
    List<Run> runs = runEveryMethod();
    System.out.println("from (0.5, 0.3) at rate 0.01, until the gradient is under 1e-3");
    System.out.printf("%-30s %-10s %9s  %s%n", "method", "outcome", "steps", "last point");
    for (Run run : runs) {
      Result result = run.result;
      System.out.printf(
          "%-30s %-10s %,9d  (%s, %s)%n",
          run.name,
          result.reason(),
          result.steps(),
          coordinate(result.point()[0]),
          coordinate(result.point()[1]));
    }
    pictures.save("rosenbrock", runs.stream().map(Rosenbrock::draw).toList(), 4, 350, 330);
  }

  private static String coordinate(double value) {
    return String.format(Math.abs(value) < 1000 ? "%.4f" : "%.1e", value);
  }

  private static Chart draw(Run run) {
    Chart chart =
        new Chart(
            String.format("%s%n%s, %,d steps", run.name, outcome(run), run.result.steps()),
            Chart.linearAxis("", 0.25, 1.15, 0.25),
            Chart.linearAxis("", 0.05, 1.2, 0.25));
    chart.drawing.getXYPlot().setDomainGridlinesVisible(false);
    chart.drawing.getXYPlot().setRangeGridlinesVisible(false);
    for (double level : CONTOURS) {
      chart.line("", Color.LIGHT_GRAY, 1, contour(level));
    }
    boolean converged = run.result.reason() == Result.Reason.CONVERGED;
    chart.line("", Chart.COLOURS.get(converged ? 0 : 1), 1.6f, run.path);
    chart.dots("", Color.BLACK, List.of(START, MINIMUM));
    return chart;
  }

  private static String outcome(Run run) {
    return switch (run.result.reason()) {
      case CONVERGED -> "converged";
      case DIVERGED -> "diverged";
      case STALLED -> "stalled";
      case LINE_SEARCH_FAILED -> "line search failed";
      case STEP_LIMIT, STOPPED -> "still going";
    };
  }

  /** The function is a sum of two squares, so a contour is a circle in what they square. */
  private static List<double[]> contour(double level) {
    return IntStream.rangeClosed(0, 1440)
        .mapToDouble(quarterDegrees -> Math.toRadians(quarterDegrees / 4.0))
        .mapToObj(
            angle -> {
              double x = 1 - Math.sqrt(level) * Math.cos(angle);
              return new double[] {x, x * x + Math.sqrt(level) * Math.sin(angle) / 10};
            })
        .toList();
  }
}
