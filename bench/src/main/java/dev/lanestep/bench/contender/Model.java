package dev.lanestep.bench.contender;

import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.bench.jvm.Refusal;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;

/** A scenario's tensors as parameters, in the entrant's storage. */
final class Model {
  final List<Parameter> parameters = new ArrayList<>();
  IntToDoubleFunction lastWeights = index -> 0;

  /** The part of a backward pass that is Lanestep's, and so is timed. */
  Runnable backward = () -> {};

  private final List<FloatBuffer> gradients = new ArrayList<>();
  private int batch;

  Model(Scenario scenario, Entrant entrant) {
    int flatLength = entrant == Entrant.SLICES ? Math.toIntExact(scenario.elements() + 1) : 0;
    FloatBuffer flatWeights = FloatBuffer.allocate(flatLength);
    FloatBuffer flatGradient = FloatBuffer.allocate(flatLength);
    int at = 0;
    List<int[]> shapes = scenario.shapes();
    for (int length : scenario.lengths()) {
      String name = "p" + parameters.size();
      int[] shape = shapes.get(parameters.size());
      if (scenario.work() == Work.SPARSE) {
        parameters.add(table(name, length));
      } else if (scenario.work() == Work.DOUBLE) {
        double[] weights = Data.widen(Data.weights(length));
        lastWeights = index -> weights[index];
        parameters.add(
            Parameter.of(name, weights, Data.widen(Data.gradients(length))).withShape(shape));
      } else if (entrant == Entrant.ROWS64 || entrant == Entrant.ROWS8) {
        parameters.add(rows(name, length, entrant == Entrant.ROWS64 ? 64 : 8));
      } else {
        FloatBuffer weights = place(Data.weights(length), entrant, flatWeights, at + 1);
        FloatBuffer gradient = place(Data.gradients(length), entrant, flatGradient, at);
        lastWeights = weights::get;
        gradients.add(gradient);
        parameters.add(Parameter.of(name, weights, gradient).withShape(shape));
      }
      at += length;
    }
  }

  void refill() {
    gradients.forEach(Data::refill);
  }

  void clear() {
    gradients.forEach(gradient -> gradient.put(0, new float[gradient.limit()]));
  }

  private Parameter table(String name, int rows) {
    float[] weights = Data.weights(rows * Data.SPARSE_WIDTH);
    float[] values = Data.gradients(Data.SPARSE_ROWS * Data.SPARSE_WIDTH);
    int[][] batches = Data.rowBatches(rows);
    RowGradient<float[]> gradient = RowGradient.ofFloats(rows, Data.SPARSE_WIDTH);
    backward = () -> gradient.add(batches[batch++ % batches.length], values);
    lastWeights = index -> weights[index];
    return Parameter.ofRows(name, weights, gradient);
  }

  private Parameter rows(String name, int length, int width) {
    if (length % width != 0) {
      throw new Refusal("rows of " + width + " need a size that is a multiple of that");
    }
    float[][] weights = split(Data.weights(length), width);
    lastWeights = index -> weights[index / width][index % width];
    return Parameter.of(name, weights, split(Data.gradients(length), width));
  }

  private static float[][] split(float[] values, int width) {
    float[][] rows = new float[values.length / width][];
    Arrays.setAll(rows, row -> Arrays.copyOfRange(values, row * width, (row + 1) * width));
    return rows;
  }

  /** A buffer on an array is taken as that array, so one type serves all these storages. */
  private static FloatBuffer place(float[] values, Entrant entrant, FloatBuffer flat, int at) {
    return switch (entrant) {
      case BUFFERS -> direct(values, ByteOrder.LITTLE_ENDIAN);
      case BIG_ENDIAN -> direct(values, ByteOrder.BIG_ENDIAN);
      case SLICES -> flat.slice(at, values.length).put(0, values);
      default -> FloatBuffer.wrap(values);
    };
  }

  private static FloatBuffer direct(float[] values, ByteOrder order) {
    return ByteBuffer.allocateDirect(Math.multiplyExact(values.length, Float.BYTES))
        .order(order)
        .asFloatBuffer()
        .put(0, values);
  }
}
