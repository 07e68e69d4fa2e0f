package dev.lanestep;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A small training run over every kind of storage. What happens at each tick depends on its number
 * alone, so another instance can take over at any point. The files of each version depend on this
 * class.
 */
final class CheckpointRun {
  private static final int ROWS = 11;
  private static final int WIDTH = 3;
  private static final int SLICE_AT = 2;

  final float[] dense;
  final float[] flat = new float[12];
  final float[] late = new float[5];
  final float[] table = new float[ROWS * WIDTH];
  final double[] precise = new double[7];
  final double[] preciseTable = new double[ROWS * WIDTH];
  final Optimizer optimizer;

  private final float[] denseGradient;
  private final float[] flatGradient = new float[flat.length];
  private final float[] lateGradient = new float[late.length];
  private final double[] preciseGradient = new double[precise.length];
  private final RowGradient<float[]> rows = RowGradient.ofFloats(ROWS, WIDTH);
  private final RowGradient<double[]> preciseRows = RowGradient.ofDoubles(ROWS, WIDTH);
  final List<Parameter> parameters = new ArrayList<>();
  private final Parameter lateParameter;

  CheckpointRun(Rule rule, StatePrecision precision, int denseLength) {
    this(rule, precision, denseLength, false, builder -> builder);
  }

  CheckpointRun(
      Rule rule,
      StatePrecision precision,
      int denseLength,
      boolean reversed,
      UnaryOperator<Optimizer.Builder> change) {
    dense = new float[denseLength];
    denseGradient = new float[denseLength];
    boolean matrices = rule.formula().hasStages();
    Parameter first = Parameter.of("dense", dense, denseGradient);
    parameters.add(matrices ? first.withShape(denseLength / WIDTH, WIDTH) : first);
    UnaryOperator<Parameter> shaped =
        each -> rule instanceof Muon ? each.withShape(1, each.length()) : each;
    parameters.add(shaped.apply(Parameter.of("empty", new float[0], new float[0])));
    lateParameter = shaped.apply(Parameter.of("late", late, lateGradient));
    parameters.add(lateParameter);
    parameters.add(Parameter.ofRows("table", table, rows));
    if (precision == StatePrecision.FULL) {
      parameters.add(shaped.apply(Parameter.of("precise", precise, preciseGradient)));
      parameters.add(Parameter.ofRows("precise table", preciseTable, preciseRows));
    }
    List<Parameter> order = new ArrayList<>(parameters);
    List<Parameter> tables =
        order.stream()
            .filter(each -> rule.formula().needsAllRows() && each.name().endsWith("table"))
            .toList();
    order.removeAll(tables);
    if (reversed) {
      Collections.reverse(order);
    }
    Parameter slice = Parameter.of("slice", flat, SLICE_AT, flatGradient, 1, 9);
    parameters.add(slice);
    Optimizer.Builder builder =
        Optimizer.builder(rule)
            .learningRate(step -> 0.1 / (double) (1 + step))
            .statePrecision(precision)
            .clipNorm(2)
            .add(order)
            .add(
                ParameterGroup.of(slice)
                    .withRule(Sgd.defaults().withMomentum(0.5))
                    .withLearningRate(step -> 0.5 / (double) (2 + step)));
    if (!tables.isEmpty()) {
      builder.add(ParameterGroup.of(tables).withRule(AdamW.defaults()));
    }
    optimizer = change.apply(builder).build();
  }

  /**
   * Runs ticks {@code from} to {@code to - 1}. Ticks 0 to 2 are plain steps, the first two with one
   * parameter frozen. From 3 on they accumulate unequal micro-batches, and every third one steps.
   */
  CheckpointRun run(int from, int to) {
    for (int tick = from; tick < to; tick++) {
      if (tick == 0) {
        optimizer.freeze(lateParameter);
      } else if (tick == 2) {
        optimizer.unfreeze(lateParameter);
      }
      writeGradients(new Random(tick));
      if (tick >= 3) {
        optimizer.accumulate(1 + tick % 4);
      }
      if (tick < 3 || tick % 3 == 2) {
        optimizer.step();
      }
    }
    return this;
  }

  CheckpointRun save(Path file) throws IOException {
    optimizer.save(file);
    return this;
  }

  CheckpointRun load(Path file) throws IOException {
    optimizer.load(file);
    return this;
  }

  /** Every weight and counter, exactly. A wrong moment shows in the weights a step later. */
  List<String> snapshot() {
    List<String> lines = new ArrayList<>();
    lines.add("steps " + optimizer.stepCount());
    lines.add(Arrays.deepToString(new Object[] {dense, flat, late, table, precise, preciseTable}));
    for (Parameter parameter : parameters) {
      lines.add(parameter + " " + optimizer.stepCount(parameter) + optimizer.isFrozen(parameter));
    }
    return lines;
  }

  private void writeGradients(Random random) {
    for (float[] gradient : List.of(denseGradient, flatGradient, lateGradient)) {
      fill(gradient, random);
    }
    Arrays.setAll(preciseGradient, i -> random.nextDouble() - 0.5);
    rows.clear();
    preciseRows.clear();
    for (int i = 0; i < 4; i++) {
      rows.add(random.nextInt(ROWS), fill(new float[WIDTH], random), 0);
      double[] row = IntStream.range(0, WIDTH).mapToDouble(j -> random.nextDouble()).toArray();
      preciseRows.add(random.nextInt(ROWS), row, 0);
    }
  }

  private static float[] fill(float[] values, Random random) {
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextFloat() - 0.5f;
    }
    return values;
  }
}
