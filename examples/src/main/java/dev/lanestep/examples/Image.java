package dev.lanestep.examples;

import java.util.List;

/** A handwritten digit, its pixels scaled to lie between 0 and 1. */
final class Image {
  static final int PIXELS = 8 * 8;
  static final int DIGITS = 10;
  private static final int FULL_INK = 16;

  final float[] pixels = new float[PIXELS];
  final int digit;

  private Image(double[] row) {
    for (int i = 0; i < PIXELS; i++) {
      pixels[i] = (float) (row[i] / FULL_INK);
    }
    digit = (int) row[PIXELS];
  }

  static List<Image> loadAll() {
    return Dataset.rows("digits.csv").stream().map(Image::new).toList();
  }
}
