package dev.lanestep;

import dev.lanestep.kernel.Bfloat16Ops;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.Tiered;

/**
 * State in bfloat16, widened into tiles for the loops. Elements are paired within a chunk, so it
 * must always be opened by the same {@link Chunks}.
 */
final class Bfloat16State implements State<float[]> {
  private final Tiered<Bfloat16Ops> ops = WarmUp.request(Kernels.bfloat16());
  private final int[][] packed;
  private final long seed;

  /** The rounding depends on the name, not the position, so the order of parameters is free. */
  Bfloat16State(String name, int moments, int length) {
    this.packed = new int[moments][pairs(length)];
    this.seed = name.chars().asLongStream().reduce(0, (hash, c) -> mix(hash + c + 1));
  }

  @Override
  public float[][] open(int at, int length, Workspace workspace) {
    float[][] tiles = workspace.stateTiles(packed.length);
    for (int moment = 0; moment < packed.length; moment++) {
      ops.get().widen(packed[moment], at / 2, tiles[moment], pairs(length));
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
              opened[moment], packed[moment], at / 2, pairs(length), (int) mix(stepSeed + moment));
    }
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
