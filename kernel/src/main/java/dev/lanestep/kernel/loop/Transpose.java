package dev.lanestep.kernel.loop;

/** Copies the first {@code length / 32} rows of a patch to the columns of another. */
record Transpose() {

  @OnPatches
  void run(float[] source, float[] target, int length) {
    for (int row = 0; row < length / 32; row++) {
      for (int column = 0; column < 32; column++) {
        target[32 * column + row] = source[32 * row + column];
      }
    }
  }
}
