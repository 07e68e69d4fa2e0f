package dev.lanestep.examples;

import static dev.lanestep.examples.Matrix.addProduct;
import static dev.lanestep.examples.Matrix.addRow;
import static dev.lanestep.examples.Matrix.transposed;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/**
 * The operations of a transformer. Each computes its result, and records how to pass the result's
 * gradient back. Activations have a row for each feature and a column for each position.
 */
final class Tape {
  private static final double NORM_EPSILON = 1e-5;

  private final Deque<Runnable> backwardSteps = new ArrayDeque<>();

  /** Adds to the gradient of every matrix that the loss came from. */
  void backward() {
    backwardSteps.forEach(Runnable::run);
  }

  /** Column {@code t} is the row of the table that {@code indices[t]} names. */
  Matrix embed(Matrix table, int[] indices) {
    Matrix y = new Matrix(table.columns, indices.length);
    forEach(y, (i, t) -> y.value[i][t] = table.value[indices[t]][i]);
    backwardSteps.push(
        () -> forEach(y, (i, t) -> table.gradient[indices[t]][i] += y.gradient[i][t]));
    return y;
  }

  Matrix add(Matrix a, Matrix b) {
    Matrix y = new Matrix(a.rows, a.columns);
    for (Matrix x : new Matrix[] {a, b}) {
      addAll(y.value, x.value);
      backwardSteps.push(() -> addAll(x.gradient, y.gradient));
    }
    return y;
  }

  /** {@code weight x + bias}, where the bias is one row. */
  Matrix linear(Matrix weight, Matrix bias, Matrix x) {
    Matrix y = new Matrix(weight.rows, x.columns);
    for (int i = 0; i < y.rows; i++) {
      Arrays.fill(y.value[i], bias.value[0][i]);
    }
    addProduct(y.value, weight.value, x.value);
    backwardSteps.push(
        () -> {
          addProduct(weight.gradient, y.gradient, transposed(x.value));
          addProduct(x.gradient, transposed(weight.value), y.gradient);
          for (float[] position : transposed(y.gradient)) {
            addRow(bias.gradient[0], 1, position);
          }
        });
    return y;
  }

  /** {@code max(x, 0)^2}. */
  Matrix squaredRelu(Matrix x) {
    Matrix y = new Matrix(x.rows, x.columns);
    forEach(y, (i, t) -> y.value[i][t] = Math.max(x.value[i][t], 0) * x.value[i][t]);
    backwardSteps.push(
        () ->
            forEach(
                y,
                (i, t) -> x.gradient[i][t] += 2 * Math.max(x.value[i][t], 0) * y.gradient[i][t]));
    return y;
  }

  /** Gives each column a mean of 0 and a variance of 1, and then scales and shifts each row. */
  Matrix layerNorm(Matrix weight, Matrix bias, Matrix x) {
    float[] scale = weight.value[0];
    float[] mean = columnMeans(x, (i, t) -> x.value[i][t]);
    float[] variance =
        columnMeans(x, (i, t) -> (x.value[i][t] - mean[t]) * (x.value[i][t] - mean[t]));
    float[] inverse = new float[x.columns];
    for (int t = 0; t < x.columns; t++) {
      inverse[t] = (float) (1 / Math.sqrt(variance[t] + NORM_EPSILON));
    }
    float[][] unit = new float[x.rows][x.columns];
    Matrix y = new Matrix(x.rows, x.columns);
    forEach(
        y,
        (i, t) -> {
          unit[i][t] = (x.value[i][t] - mean[t]) * inverse[t];
          y.value[i][t] = scale[i] * unit[i][t] + bias.value[0][i];
        });
    backwardSteps.push(
        () -> {
          float[] shared = columnMeans(y, (i, t) -> scale[i] * y.gradient[i][t]);
          float[] along = columnMeans(y, (i, t) -> scale[i] * y.gradient[i][t] * unit[i][t]);
          forEach(
              y,
              (i, t) -> {
                float g = y.gradient[i][t];
                weight.gradient[0][i] += g * unit[i][t];
                bias.gradient[0][i] += g;
                x.gradient[i][t] += (scale[i] * g - shared[t] - unit[i][t] * along[t]) * inverse[t];
              });
        });
    return y;
  }

  /** Causal self-attention. The rows of {@code qkv} are the queries, then keys, then values. */
  Matrix attention(Matrix qkv, int heads) {
    Matrix y = new Matrix(qkv.rows / 3, qkv.columns);
    int size = y.rows / heads;
    for (int at = 0; at < y.rows; at += size) {
      attend(
          qkv.rows(at, size),
          qkv.rows(y.rows + at, size),
          qkv.rows(2 * y.rows + at, size),
          y.rows(at, size));
    }
    return y;
  }

  private void attend(Matrix q, Matrix k, Matrix v, Matrix y) {
    float scale = (float) (1 / Math.sqrt(q.rows));
    // Row t says how much position t takes from each position up to itself.
    Matrix shares = new Matrix(y.columns, y.columns);
    addProduct(shares.value, transposed(q.value), k.value);
    for (int t = 0; t < shares.rows; t++) {
      softmax(shares.value[t], t + 1, scale);
    }
    addProduct(y.value, v.value, transposed(shares.value));
    backwardSteps.push(
        () -> {
          addProduct(v.gradient, y.gradient, shares.value);
          addProduct(shares.gradient, transposed(y.gradient), v.value);
          float[][] ofScores = new float[y.columns][y.columns];
          for (int t = 0; t < shares.rows; t++) {
            float mean = 0;
            for (int s = 0; s <= t; s++) {
              mean += shares.value[t][s] * shares.gradient[t][s];
            }
            for (int s = 0; s <= t; s++) {
              ofScores[t][s] = scale * shares.value[t][s] * (shares.gradient[t][s] - mean);
            }
          }
          addProduct(k.gradient, q.value, ofScores);
          addProduct(q.gradient, k.value, transposed(ofScores));
        });
  }

  /**
   * The mean cross-entropy of the columns, in nats. Its gradient is multiplied by {@code share}.
   */
  double loss(Matrix logits, int[] targets, float share) {
    float[][] chances = transposed(logits.value);
    double sum = 0;
    for (int t = 0; t < targets.length; t++) {
      sum += softmax(chances[t], logits.rows, 1) - logits.value[targets[t]][t];
      chances[t][targets[t]] -= 1;
    }
    float factor = share / targets.length;
    backwardSteps.push(
        () -> forEach(logits, (i, t) -> logits.gradient[i][t] += factor * chances[t][i]));
    return sum / targets.length;
  }

  /**
   * Turns the first {@code count} scores, times a scale, into probabilities, and the rest into 0.
   * Returns the logarithm of the sum by which it divided.
   */
  static double softmax(float[] scores, int count, float scale) {
    float top = scores[0];
    for (int i = 1; i < count; i++) {
      top = scores[i] > top ? scores[i] : top;
    }
    double sum = 0;
    for (int i = 0; i < count; i++) {
      scores[i] = (float) StrictMath.exp(scale * (scores[i] - top)); // The same on any machine.
      sum += scores[i];
    }
    for (int i = 0; i < scores.length; i++) {
      scores[i] = i < count ? (float) (scores[i] / sum) : 0;
    }
    return scale * top + StrictMath.log(sum);
  }

  private interface Visit {
    void at(int row, int column);
  }

  private interface Term {
    float at(int row, int column);
  }

  private static void forEach(Matrix shape, Visit visit) {
    for (int i = 0; i < shape.rows; i++) {
      for (int t = 0; t < shape.columns; t++) {
        visit.at(i, t);
      }
    }
  }

  private static float[] columnMeans(Matrix shape, Term term) {
    float[] means = new float[shape.columns];
    forEach(shape, (i, t) -> means[t] += term.at(i, t) / shape.rows);
    return means;
  }

  private static void addAll(float[][] sum, float[][] x) {
    for (int i = 0; i < sum.length; i++) {
      addRow(sum[i], 1, x[i]);
    }
  }
}
