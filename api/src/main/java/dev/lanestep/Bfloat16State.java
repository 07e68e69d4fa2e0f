package dev.lanestep;

import dev.lanestep.kernel.Bfloat16Ops;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.Tiered;

/**
 * State in bfloat16, widened into tiles for the loops. Elements are paired within a piece, so it
 * must always be opened by the pieces of {@link Tensor#forEachPiece}.
 */
final class Bfloat16State implements State<float[]> {
  private final Tiered<Bfloat16Ops> ops = WarmUp.request(Kernels.bfloat16());
  private final int[][] packed;
  private final int width;
  private final long seed;

  /** The rounding depends on the name, not the position, so the order of parameters is free. */
  Bfloat16State(String name, int moments, int rows, int width) {
    this.width = width;
    this.packed = new int[moments][rows * pairs(width)];
    this.seed = name.chars().asLongStream().reduce(0, (hash, c) -> mix(hash + c + 1));
  }

  @Override
  public boolean inPlace() {
    return false;
  }

  @Override
  public float[][] open(int at, int length, Workspace workspace) {
    float[][] tiles = workspace.of(ElementType.FLOAT).stateTiles(packed.length);
    for (int moment = 0; moment < packed.length; moment++) {
      ops.get().widen(packed[moment], pairAt(at), tiles[moment], pairs(length));
    }
    return tiles;
  }

  @Override
  public int offset(int at) {
    return 0;
  }

  @Override
  public void close(float[][] opened, int at, int length, long t) {
    long stepSeed = mix(seed + t);
    for (int moment = 0; moment < packed.length; moment++) {
      ops.get()
          .narrow(
              opened[moment],
              packed[moment],
              pairAt(at),
              pairs(length),
              (int) mix(stepSeed + moment));
    }
  }

  /** Copies a piece of one moment to the start of a tile, in the order of its elements. */
  void getBits(int moment, int at, int length, short[] tile) {
    int[] source = packed[moment];
    int first = pairAt(at);
    int pairs = pairs(length);
    for (int i = 0; i < pairs; i++) {
      tile[i] = (short) (source[first + i] >>> 16);
      tile[pairs + i] = (short) source[first + i];
    }
  }

  /** Undoes {@link #getBits}, and touches no other piece or moment. */
  void setBits(int moment, int at, int length, short[] tile) {
    int[] target = packed[moment];
    int first = pairAt(at);
    int pairs = pairs(length);
    if (length % 2 == 1) {
      tile[length] = 0; // The partner of the odd one out.
    }
    for (int i = 0; i < pairs; i++) {
      target[first + i] = (tile[i] << 16) | Short.toUnsignedInt(tile[pairs + i]);
    }
  }

  private int pairAt(int at) {
    return at < width ? at / 2 : at / width * pairs(width) + at % width / 2;
  }

  private static int pairs(int length) {
    return (length + 1) >>> 1;
  }

  /** The SplitMix64 finalizer: each bit of the input flips half the bits of the output. */
  private static long mix(long x) {
    x = (x ^ (x >>> 30)) * 0xBF58476D1CE4E5B9L;
    x = (x ^ (x >>> 27)) * 0x94D049BB133111EBL;
    return x ^ (x >>> 31);
  }
}
