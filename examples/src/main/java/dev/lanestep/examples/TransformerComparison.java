package dev.lanestep.examples;

import static dev.lanestep.examples.TransformerTraining.SIZE;

import dev.lanestep.StatePrecision;
import dev.lanestep.examples.TransformerTraining.Method;
import dev.lanestep.examples.TransformerTraining.Settings;
import java.awt.Color;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jfree.chart.axis.NumberAxis;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Trains the transformer once for each rule, state and seed, and plots the runs together. */
@Command(
    name = "compare",
    description = "Plots the transformer's loss under several rules, against steps and time.",
    showDefaultValues = true)
@SuppressWarnings("FieldCanBeFinal") // Picocli sets the options.
final class TransformerComparison implements Callable<Integer> {
  private static final int POINTS = 15;

  /** Taken and thrown away before each run, so that no rule is timed while the JIT compiles. */
  private static final int MAX_WARM_UP_STEPS = 100;

  @Option(names = "--text", description = "UTF-8 files, or folders of .md and .java files.")
  private List<Path> texts = Text.DEFAULT_SOURCES;

  @Option(names = "--rule", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  private List<Method> methods =
      List.of(Method.ADAMW, Method.MUON, Method.ADAFACTOR, Method.SCHEDULE_FREE);

  @Option(names = "--state", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  private List<StatePrecision> states = List.of(StatePrecision.FULL);

  @Option(names = "--seed", split = ",", description = "Each curve is the mean of these seeds.")
  private List<Long> seeds = List.of(1L);

  @Option(names = "--steps", description = "The length of each run.")
  private int steps = 1500;

  @Mixin private Pictures pictures = new Pictures();

  /** The seconds are those of training, without the evaluations. */
  private record Point(long step, double seconds, double loss) {}

  @Override
  public Integer call() {
    try {
      if (steps < 1) {
        throw new IOException("--steps must be at least 1");
      }
      compare(new Text(Text.read(texts), SIZE.context() + 1));
      return 0;
    } catch (IOException e) {
      System.err.println(e.getClass() == IOException.class ? e.getMessage() : e);
      return 1;
    }
  }

  private void compare(Text text) {
    Chart bySteps = chart("By steps", "step");
    Chart byTime = chart("By time", "seconds of training");
    int curves = 0;
    for (Method method : methods) {
      for (StatePrecision state : states) {
        String name = states.size() == 1 ? method.toString() : method + " " + state;
        Color colour = Chart.COLOURS.get(curves++ % Chart.COLOURS.size());
        List<Point> curve = meanCurve(text, method, state);
        bySteps.line(
            name,
            colour,
            2,
            curve.stream().map(p -> new double[] {(double) p.step, p.loss}).toList());
        byTime.line(
            name, colour, 2, curve.stream().map(p -> new double[] {p.seconds, p.loss}).toList());
      }
    }
    pictures.save("compare", List.of(bySteps, byTime), 2, 520, 380);
  }

  private List<Point> meanCurve(Text text, Method method, StatePrecision state) {
    var warmUp = new TransformerTraining(text, new Settings(method, state, steps, 0));
    for (int step = 0; step < Math.min(MAX_WARM_UP_STEPS, steps / POINTS); step++) {
      warmUp.step();
    }
    List<List<Point>> runs =
        seeds.stream().map(seed -> train(text, new Settings(method, state, steps, seed))).toList();
    List<Point> mean = new ArrayList<>();
    for (int i = 0; i < runs.get(0).size(); i++) {
      double seconds = 0;
      double loss = 0;
      for (List<Point> run : runs) {
        seconds += run.get(i).seconds / runs.size();
        loss += run.get(i).loss / runs.size();
      }
      mean.add(new Point(runs.get(0).get(i).step, seconds, loss));
    }
    if (runs.size() > 1) {
      print(method, state, "mean", mean);
    }
    return mean;
  }

  private List<Point> train(Text text, Settings settings) {
    var run = new TransformerTraining(text, settings);
    List<Point> curve = new ArrayList<>();
    long nanos = 0;
    for (int step = 1; step <= steps; step++) {
      long began = System.nanoTime();
      run.step();
      nanos += System.nanoTime() - began;
      if (step % Math.max(1, steps / POINTS) == 0 || step == steps) {
        curve.add(new Point(step, nanos / 1e9, run.heldOutLoss()));
      }
    }
    print(settings.method(), settings.state(), "seed " + settings.seed(), curve);
    return curve;
  }

  private static void print(Method method, StatePrecision state, String run, List<Point> curve) {
    Point last = curve.get(curve.size() - 1);
    System.out.printf(
        "%-13s  %-8s  %-7s  held-out loss %.4f  %5.1f s%n",
        method, state, run, last.loss, last.seconds);
  }

  private static Chart chart(String title, String across) {
    NumberAxis loss = new NumberAxis("held-out loss, in nats a character");
    loss.setAutoRangeIncludesZero(false);
    return new Chart(title, new NumberAxis(across), loss);
  }
}
