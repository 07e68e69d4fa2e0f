package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;

/**
 * Fills a block, as {@link Margins} takes it, with the products of its rows' and columns' factors.
 */
record Outer(Late matrixHeight, Late matrixWidth) {

  @OnPatches
  void run(float[] block, float[] columnFactors, float[] rowFactors, int length) {
    int height = (int) matrixHeight.value;
    int width = (int) matrixWidth.value < length ? (int) matrixWidth.value : length;
    int vectorsEnd = width & -LANES;
    for (int at = 0, row = 0, left = height, column = 0; at + width <= length; at += width, row++) {
      float factor = rowFactors[row];
      for (int i = 0; i < vectorsEnd; i += LANES) {
        fromArray(SPECIES, columnFactors, column + i).mul(factor).intoArray(block, at + i);
      }
      for (int i = vectorsEnd; i < width; i++) {
        block[at + i] = columnFactors[column + i] * factor;
      }
      if (--left == 0) {
        left = height;
        column += width;
      }
    }
  }
}
