package dev.lanestep.kernel;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A scalar implementation that gives way to its vector twin once the JIT has compiled that. Before
 * then a vector loop is up to a thousand times slower; as both give the same bits, the change shows
 * only in speed.
 *
 * @param <K> the interface that both implement
 */
public final class Tiered<K> {
  /** Enough calls to take the scalar twin, which is the yardstick, out of the interpreter. */
  private static final int MIN_ROUNDS = 400;

  private static final int WINS_NEEDED = 20;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final K scalar;
  private final K preferred;
  private final Consumer<K> exercise;
  private volatile K current;

  /**
   * Pairs the twins.
   *
   * @param exercise takes every branch on scratch data, so that no real call deoptimizes the loop
   */
  Tiered(K scalar, K preferred, Consumer<K> exercise) {
    this.scalar = scalar;
    this.preferred = preferred;
    this.exercise = exercise;
    this.current = BackendChoice.get().forced() ? preferred : scalar;
  }

  /** The implementation to call now. */
  public K get() {
    return current;
  }

  /** Whether {@link #get} returns the chosen back end's implementation. */
  public boolean isWarm() {
    return current == preferred;
  }

  /**
   * Exercises the vector twin until it keeps up with the scalar one, then switches to it. Blocks,
   * typically for a fraction of a second, and gives up if the JIT never gets there.
   */
  public void warmUp() {
    long start = System.nanoTime();
    int wins = 0;
    for (int round = 0; !isWarm() && System.nanoTime() - start < PATIENCE_NANOS; round++) {
      // Uncompiled vector code loses by a factor of ten or more, so two is a safe line.
      wins = time(preferred) < 2 * time(scalar) ? wins + 1 : 0;
      if (wins >= WINS_NEEDED && round >= MIN_ROUNDS) {
        current = preferred;
      }
    }
  }

  private long time(K implementation) {
    long start = System.nanoTime();
    exercise.accept(implementation);
    return System.nanoTime() - start;
  }
}
