package dev.lanestep.bench.scenario;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** The shapes of a model's tensors. */
final class Shapes {
  private Shapes() {}

  /**
   * Reads {@code 4096}, {@code 400x777} (400 tensors of 777), {@code 768by3072} (a matrix), {@code
   * 400x21by37}, {@code gpt2} or {@code resnet50}.
   */
  static List<int[]> of(String model) {
    if (model.equals("gpt2")) {
      return gpt2Small();
    }
    if (model.equals("resnet50")) {
      return resNet50();
    }
    int x = model.indexOf('x');
    int[] shape =
        Arrays.stream(model.substring(x + 1).split("by", -1)).mapToInt(Integer::parseInt).toArray();
    return Collections.nCopies(x < 0 ? 1 : Integer.parseInt(model.substring(0, x)), shape);
  }

  private static List<int[]> gpt2Small() {
    int d = 768;
    List<int[]> shapes = new ArrayList<>(List.of(new int[] {50_257, d}, new int[] {1024, d}));
    for (int block = 0; block < 12; block++) {
      norm(shapes, d);
      linear(shapes, d, 3 * d);
      linear(shapes, d, d);
      norm(shapes, d);
      linear(shapes, d, 4 * d);
      linear(shapes, 4 * d, d);
    }
    norm(shapes, d);
    return shapes;
  }

  private static List<int[]> resNet50() {
    List<int[]> shapes = new ArrayList<>();
    convolution(shapes, 3, 64, 7);
    int in = 64;
    int width = 64;
    for (int blocks : new int[] {3, 4, 6, 3}) {
      for (int block = 0; block < blocks; block++) {
        convolution(shapes, in, width, 1);
        convolution(shapes, width, width, 3);
        convolution(shapes, width, 4 * width, 1);
        if (block == 0) {
          convolution(shapes, in, 4 * width, 1);
        }
        in = 4 * width;
      }
      width *= 2;
    }
    linear(shapes, in, 1000);
    return shapes;
  }

  private static void linear(List<int[]> shapes, int in, int out) {
    shapes.add(new int[] {out, in});
    shapes.add(new int[] {out});
  }

  /** A kernel, with its batch norm. */
  private static void convolution(List<int[]> shapes, int in, int out, int side) {
    shapes.add(new int[] {out, in, side, side});
    norm(shapes, out);
  }

  /** A scale and a shift. */
  private static void norm(List<int[]> shapes, int width) {
    shapes.addAll(Collections.nCopies(2, new int[] {width}));
  }
}
