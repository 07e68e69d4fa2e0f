package dev.lanestep.examples;

import dev.lanestep.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * A small GPT, which predicts each character from those before it. Its parameters have the names
 * and shapes of the module in tests/pytorch/transformer.py.
 */
final class Transformer {
  record Size(int context, int width, int heads, int blocks) {}

  private interface Layer extends BiFunction<Tape, Matrix, Matrix> {}

  final List<Parameter> parameters = new ArrayList<>();

  /** The memory behind each of the parameters. */
  final List<Matrix> matrices = new ArrayList<>();

  private final Size size;
  private final Random random;
  private final Matrix characters;
  private final Matrix positions;
  private final List<Layer> layers = new ArrayList<>();

  Transformer(int alphabet, Size size, long seed) {
    this.size = size;
    random = new Random(seed);
    characters = matrix("characters.weight", alphabet, size.width, 0.1);
    positions = matrix("positions.weight", size.context, size.width, 0.1);
    for (int block = 0; block < size.blocks; block++) {
      addBlock("blocks." + block + ".");
    }
    layers.add(norm("norm"));
    layers.add(linear("head", size.width, alphabet));
  }

  /** Attention and then a perceptron, each of which adds to its input. */
  private void addBlock(String name) {
    int width = size.width;
    Layer norm1 = norm(name + "norm1");
    Layer qkv = linear(name + "qkv", width, 3 * width);
    Layer mix = linear(name + "mix", width, width);
    layers.add(
        (tape, x) -> {
          Matrix heads = tape.attention(qkv.apply(tape, norm1.apply(tape, x)), size.heads);
          return tape.add(x, mix.apply(tape, heads));
        });
    Layer norm2 = norm(name + "norm2");
    Layer up = linear(name + "up", width, 4 * width);
    Layer down = linear(name + "down", 4 * width, width);
    layers.add(
        (tape, x) -> {
          Matrix hidden = tape.squaredRelu(up.apply(tape, norm2.apply(tape, x)));
          return tape.add(x, down.apply(tape, hidden));
        });
  }

  /** The mean loss of predicting each character of the window but the first. */
  double loss(int[] window) {
    return loss(new Tape(), window, 1);
  }

  /** Adds the gradient of the windows' mean loss to the parameters', and returns that loss. */
  double backward(List<int[]> windows) {
    double sum = 0;
    for (int[] window : windows) {
      Tape tape = new Tape();
      sum += loss(tape, window, 1f / windows.size());
      tape.backward();
    }
    return sum / windows.size();
  }

  /** Draws the character that follows a text. */
  int next(int[] text, float temperature, Random dice) {
    int[] recent = Arrays.copyOfRange(text, Math.max(0, text.length - size.context), text.length);
    float[] chances = Matrix.transposed(logits(new Tape(), recent).value)[recent.length - 1];
    Tape.softmax(chances, chances.length, 1 / temperature);
    int drawn = 0;
    for (double left = dice.nextDouble(); drawn < chances.length - 1; drawn++) {
      left -= chances[drawn];
      if (left < 0) {
        break;
      }
    }
    return drawn;
  }

  private double loss(Tape tape, int[] window, float share) {
    Matrix logits = logits(tape, Arrays.copyOf(window, window.length - 1));
    return tape.loss(logits, Arrays.copyOfRange(window, 1, window.length), share);
  }

  private Matrix logits(Tape tape, int[] text) {
    int[] places = IntStream.range(0, text.length).toArray();
    Matrix x = tape.add(tape.embed(characters, text), tape.embed(positions, places));
    for (Layer layer : layers) {
      x = layer.apply(tape, x);
    }
    return x;
  }

  private Layer linear(String name, int inputs, int outputs) {
    Matrix weight = matrix(name + ".weight", outputs, inputs, 0.4 / Math.sqrt(inputs));
    Matrix bias = vector(name + ".bias", outputs, 0);
    return (tape, x) -> tape.linear(weight, bias, x);
  }

  private Layer norm(String name) {
    Matrix weight = vector(name + ".weight", size.width, 1);
    Matrix bias = vector(name + ".bias", size.width, 0);
    return (tape, x) -> tape.layerNorm(weight, bias, x);
  }

  private Matrix matrix(String name, int rows, int columns, double deviation) {
    Matrix matrix = filled(rows, columns, () -> deviation * random.nextGaussian());
    parameters.add(Parameter.of(name, matrix.value, matrix.gradient));
    return matrix;
  }

  private Matrix vector(String name, int length, double value) {
    Matrix vector = filled(1, length, () -> value);
    parameters.add(Parameter.of(name, vector.value, vector.gradient).withShape(length));
    return vector;
  }

  private Matrix filled(int rows, int columns, DoubleSupplier start) {
    Matrix matrix = new Matrix(rows, columns);
    for (float[] row : matrix.value) {
      for (int i = 0; i < columns; i++) {
        row[i] = (float) start.getAsDouble();
      }
    }
    matrices.add(matrix);
    return matrix;
  }
}
