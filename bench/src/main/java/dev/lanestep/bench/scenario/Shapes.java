package dev.lanestep.bench.scenario;

import java.util.stream.IntStream;

/** The lengths of a model's tensors. */
final class Shapes {
  private Shapes() {}

  /** Reads {@code 4096}, {@code 400x777} (400 tensors of 777), {@code gpt2} or {@code resnet50}. */
  static int[] lengths(String shape) {
    if (shape.equals("gpt2")) {
      return gpt2Small();
    }
    if (shape.equals("resnet50")) {
      return resNet50();
    }
    int x = shape.indexOf('x');
    int length = Integer.parseInt(shape.substring(x + 1));
    return IntStream.range(0, x < 0 ? 1 : Integer.parseInt(shape.substring(0, x)))
        .map(i -> length)
        .toArray();
  }

  private static int[] gpt2Small() {
    int d = 768;
    IntStream.Builder lengths = IntStream.builder().add(50_257 * d).add(1024 * d);
    for (int block = 0; block < 12; block++) {
      lengths.add(d).add(d).add(d * 3 * d).add(3 * d).add(d * d).add(d); // Norm and attention.
      lengths.add(d).add(d).add(d * 4 * d).add(4 * d).add(4 * d * d).add(d); // Norm and MLP.
    }
    return lengths.add(d).add(d).build().toArray();
  }

  private static int[] resNet50() {
    IntStream.Builder lengths = IntStream.builder();
    convolution(lengths, 3, 64, 7);
    int in = 64;
    int width = 64;
    for (int blocks : new int[] {3, 4, 6, 3}) {
      for (int block = 0; block < blocks; block++) {
        convolution(lengths, in, width, 1);
        convolution(lengths, width, width, 3);
        convolution(lengths, width, 4 * width, 1);
        if (block == 0) {
          convolution(lengths, in, 4 * width, 1);
        }
        in = 4 * width;
      }
      width *= 2;
    }
    return lengths.add(in * 1000).add(1000).build().toArray();
  }

  /** A kernel, with the scale and shift of its batch norm. */
  private static void convolution(IntStream.Builder lengths, int in, int out, int side) {
    lengths.add(in * out * side * side).add(out).add(out);
  }
}
