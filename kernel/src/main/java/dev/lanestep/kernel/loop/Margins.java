package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;

/**
 * Adds the squares of a block to the sums of its rows and columns. The block is part of one row,
 * rows of one matrix, or whole matrices. A row is summed in 16 columns, whatever the vector width,
 * which lie behind the block.
 */
record Margins(Late matrixHeight, Late matrixWidth) {

  @OnPatches
  void run(float[] block, float[] columnSums, float[] rowSums, int length) {
    int height = (int) matrixHeight.value;
    int width = (int) matrixWidth.value < length ? (int) matrixWidth.value : length;
    int foursEnd = width & -64;
    int onesEnd = width & -16;
    for (int at = 0, row = 0, left = height, column = 0; at + width <= length; at += width, row++) {
      float sum = 0;
      if (onesEnd > 0) {
        for (int lane = 0; lane < 16; lane += LANES) {
          FloatVector.zero(SPECIES).intoArray(block, length + lane);
        }
        for (int start = 0; start < foursEnd; start += 64) {
          for (int lane = 0; lane < 16; lane += LANES) {
            int i = start + lane;
            FloatVector a = fromArray(SPECIES, block, at + i);
            FloatVector b = fromArray(SPECIES, block, at + i + 16);
            FloatVector c = fromArray(SPECIES, block, at + i + 32);
            FloatVector d = fromArray(SPECIES, block, at + i + 48);
            a = a.mul(a);
            b = b.mul(b);
            c = c.mul(c);
            d = d.mul(d);
            fromArray(SPECIES, columnSums, column + i).add(a).intoArray(columnSums, column + i);
            fromArray(SPECIES, columnSums, column + i + 16)
                .add(b)
                .intoArray(columnSums, column + i + 16);
            fromArray(SPECIES, columnSums, column + i + 32)
                .add(c)
                .intoArray(columnSums, column + i + 32);
            fromArray(SPECIES, columnSums, column + i + 48)
                .add(d)
                .intoArray(columnSums, column + i + 48);
            fromArray(SPECIES, block, length + lane)
                .add(a.add(b).add(c.add(d)))
                .intoArray(block, length + lane);
          }
        }
        for (int i = foursEnd; i < onesEnd; i += LANES) {
          FloatVector a = fromArray(SPECIES, block, at + i);
          a = a.mul(a);
          fromArray(SPECIES, columnSums, column + i).add(a).intoArray(columnSums, column + i);
          fromArray(SPECIES, block, length + (i & 15)).add(a).intoArray(block, length + (i & 15));
        }
        for (int i = length; i < length + 16; i += 4) {
          sum += (block[i] + block[i + 1]) + (block[i + 2] + block[i + 3]);
        }
      }
      for (int i = onesEnd; i < width; i++) {
        float square = block[at + i] * block[at + i];
        columnSums[column + i] = columnSums[column + i] + square;
        sum += square;
      }
      rowSums[row] = rowSums[row] + sum;
      if (--left == 0) {
        left = height;
        column += width;
      }
    }
  }
}
